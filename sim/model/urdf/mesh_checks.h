#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "absl/status/status.h"

namespace landfall::sim::urdf {

// The most faces that are read from one file, with each instance of a part counted.
inline constexpr size_t kMostFacesRead = 2'000'000;

// These are ResourceExhausted and DataLoss, with messages that fit after "the mesh".
absl::Status TooManyFaces();
absl::Status Damaged();

// Nothing unless `bytes` has a binary header and the faces that it counts. Text counts too many.
std::optional<size_t> FacesOfBinaryStl(std::string_view bytes);

// Assimp believes the counts in a file, and copies a part for each use, so a few lines can cost it
// all memory or its stack. This refuses those first. `extension` is in lower case, with its dot.
absl::Status CheckBeforeReading(std::string_view extension, std::string_view contents);

}  // namespace landfall::sim::urdf

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "absl/status/status.h"

namespace landfall::sim::urdf {

// The most faces that are read from one file, with each instance of a part counted.
inline constexpr size_t kMostFacesRead = 2'000'000;

// TooMany is a ResourceExhausted error, and Damaged is a DataLoss error. Their messages continue a
// sentence that starts with "the mesh". `things` follows the count, as "faces" does.
absl::Status TooMany(size_t count, std::string_view things, size_t limit);
absl::Status Damaged();
absl::Status Damaged(std::string_view cause);

// The face count in the header of a binary STL, or nullopt if `bytes` is too short for that many
// faces. A text STL gives nullopt, since its characters read as a huge count.
std::optional<size_t> FacesOfBinaryStl(std::string_view bytes);

// Refuses a file that would exhaust memory or the stack in Assimp. Assimp trusts the counts in a
// file and copies a part for each use, so a few lines can do that. `extension` is in lower case and
// includes its dot.
absl::Status CheckBeforeReading(std::string_view extension, std::string_view contents);

}  // namespace landfall::sim::urdf

#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/config/tree.h"

namespace landfall::config {

inline constexpr size_t kMaxYamlBytes = size_t{1} << 20;
inline constexpr int kMaxYamlDepth = 32;
// Counted with every alias expanded.
inline constexpr int kMaxYamlValues = 100'000;
inline constexpr size_t kMaxMappingKeys = 2'000;

// Parses one YAML document. Duplicate keys, tags, further documents and anything over the limits
// above are refused. Locations and errors carry lines if `numbered`.
absl::StatusOr<Tree> ParseYaml(std::string_view text, const std::shared_ptr<const Source>& source,
                               bool numbered = true);

}  // namespace landfall::config

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace landfall {

inline constexpr size_t kSha256Bytes = 32;

// The SHA-256 digest as kSha256Bytes raw bytes.
std::string Sha256(std::string_view bytes);

std::string Sha256Hex(std::string_view bytes);

}  // namespace landfall

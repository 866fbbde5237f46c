#include "runtime/drive/json.h"

#include <array>
#include <bit>

namespace landfall::drive {
namespace {

// The length in bytes of the UTF-8 character at the start of `text`, or 0 if it is not valid.
size_t CharacterSize(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const size_t size = std::countl_one(first);
  if (size == 0) return 1;
  if (size == 1 || size > 4 || size > text.size()) return 0;
  char32_t code = first & (0x7FU >> size);
  for (const char letter : text.substr(1, size - 1)) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::countl_one(byte) != 1) return 0;
    code = code << 6 | (byte & 0x3FU);
  }
  constexpr std::array<char32_t, 3> kMinCodePoint = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= kMinCodePoint[size - 2] && code <= 0x10FFFF && !is_surrogate ? size : 0;
}

}  // namespace

std::string JsonText(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string json = "\"";
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    const size_t size = CharacterSize(text);
    if (byte < ' ' || byte == '"' || byte == '\\') {
      json.append("\\u00").append({kDigits[byte / 16], kDigits[byte % 16]});
    } else {
      json += size == 0 ? "?" : text.substr(0, size);
    }
    text.remove_prefix(size == 0 ? 1 : size);
  }
  return json + '"';
}

}  // namespace landfall::drive

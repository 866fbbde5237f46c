#include "common/base/output_checksum.h"

#include <algorithm>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "common/base/sha256.h"

namespace landfall {
namespace {

constexpr size_t kDigits = 2 * kSha256Bytes;

std::string LabelOf(std::string_view command) {
  return absl::StrCat("landfall-", command, "-sha256:");
}

std::string Byte(size_t value) { return {static_cast<char>(value)}; }

void Embed(const std::string& text, OutputFormat format, std::string& contents) {
  const size_t first_line_end = std::min(contents.find('\n'), contents.size());
  switch (format) {
    case OutputFormat::kCommentedText:
      // The checksum goes on the first line, because a line of its own would move a CSV file's
      // header, which readers may find by its number.
      CHECK(contents.starts_with('#'));
      contents.insert(first_line_end, " " + text);
      break;
    case OutputFormat::kHtml:
      contents.insert(first_line_end, absl::StrCat("<!-- ", text, " -->"));
      break;
    case OutputFormat::kMp4:
      // A `free` box at the end moves none of the offsets in the file's index.
      absl::StrAppend(&contents, std::string(3, '\0'), Byte(8 + text.size()), "free", text);
      break;
    case OutputFormat::kGif:
      // A comment extension goes before the trailer, which is the last byte.
      CHECK(contents.ends_with(';'));
      contents.insert(contents.size() - 1,
                      absl::StrCat("\x21\xFE", Byte(text.size()), text, Byte(0)));
      break;
  }
}

}  // namespace

std::string WithChecksum(std::string contents, OutputFormat format, std::string_view command) {
  const std::string blank = LabelOf(command) + std::string(kDigits, '0');
  Embed(blank, format, contents);
  contents.replace(contents.find(blank) + blank.size() - kDigits, kDigits, Sha256Hex(contents));
  return contents;
}

ChecksumState VerifyChecksum(std::string contents, std::string_view command) {
  const std::string label = LabelOf(command);
  const size_t at = contents.find(label);
  if (at == std::string::npos) return ChecksumState::kAbsent;
  const std::string stated = contents.substr(at + label.size(), kDigits);
  contents.replace(at + label.size(), kDigits, kDigits, '0');
  return Sha256Hex(contents) == stated ? ChecksumState::kCorrect : ChecksumState::kWrong;
}

}  // namespace landfall

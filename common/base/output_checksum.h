// An output carries a checksum of itself, so it is recognised wherever it has been moved or copied.
// docs/formats.md says where each format has it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace landfall {

// kCommentedText is YAML or CSV whose first line is a `#` comment.
enum class OutputFormat : uint8_t { kCommentedText, kHtml, kMp4, kGif };

// Adds the checksum where the format's readers skip it. `command` is a subcommand, such as "gate".
std::string WithChecksum(std::string contents, OutputFormat format, std::string_view command);

// A checksum that another command wrote counts as kAbsent.
enum class ChecksumState : uint8_t { kAbsent, kWrong, kCorrect };

ChecksumState VerifyChecksum(std::string contents, std::string_view command);

}  // namespace landfall

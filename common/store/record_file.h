#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "absl/status/status.h"

namespace landfall::store {

// A kind of file that holds one Protobuf message, with a version and a checksum (docs/formats.md).
struct RecordFormat {
  // The eight bytes that the file starts with.
  std::string_view magic;
  uint32_t version;
  // What error messages call this kind of file, such as "checkpoint".
  std::string_view noun;
};

absl::Status WriteRecord(const std::filesystem::path& path, const RecordFormat& format,
                         const google::protobuf::MessageLite& message);

// Returns DataLoss if the file is damaged, and FailedPrecondition if it is intact but has a later
// format version.
absl::Status ReadRecord(const std::filesystem::path& path, const RecordFormat& format,
                        google::protobuf::MessageLite& message);

}  // namespace landfall::store

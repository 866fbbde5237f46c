// A function that writes files marks its error when the disk is the cause. The status code cannot
// show that: a shortage of file descriptors is also ResourceExhausted, and an unreadable file is
// also PermissionDenied. The mark is a status payload, so it is lost if the status is rebuilt from
// its code and message, or sent over gRPC.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"

namespace landfall {

enum class DiskFault : uint8_t {
  // The disk has no space left, or the user's quota is used up.
  kFull,
  // The disk refuses writes, because it is read-only or permission is denied.
  kUnwritable,
};

// An error marked with `fault`. Its code is ResourceExhausted for kFull, and PermissionDenied for
// kUnwritable.
absl::Status DiskFaultError(DiskFault fault, std::string_view message);

// Like absl::ErrnoToStatus, for a call that changes the disk. It marks the status if `error_number`
// means a disk fault.
absl::Status WriteErrnoToStatus(int error_number, std::string_view message);

// The fault that `status` is marked with, or nullopt if it has no mark.
std::optional<DiskFault> DiskFaultOf(const absl::Status& status);

inline bool IsDiskFault(const absl::Status& status) { return DiskFaultOf(status).has_value(); }

}  // namespace landfall

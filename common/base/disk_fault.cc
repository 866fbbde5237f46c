#include "common/base/disk_fault.h"

#include <cerrno>

#include "absl/strings/cord.h"

namespace landfall {
namespace {

// The type URLs of the payloads. The payloads themselves are empty.
constexpr std::string_view kDiskFullUrl = "landfall/disk_full";
constexpr std::string_view kDiskUnwritableUrl = "landfall/disk_unwritable";

}  // namespace

absl::Status DiskFaultError(DiskFault fault, std::string_view message) {
  const bool is_full = fault == DiskFault::kFull;
  absl::Status status =
      is_full ? absl::ResourceExhaustedError(message) : absl::PermissionDeniedError(message);
  status.SetPayload(is_full ? kDiskFullUrl : kDiskUnwritableUrl, absl::Cord());
  return status;
}

absl::Status WriteErrnoToStatus(int error_number, std::string_view message) {
  absl::Status status = absl::ErrnoToStatus(error_number, message);
  if (error_number == ENOSPC || error_number == EDQUOT)
    return DiskFaultError(DiskFault::kFull, status.message());
  if (error_number == EROFS || error_number == EACCES || error_number == EPERM)
    return DiskFaultError(DiskFault::kUnwritable, status.message());
  return status;
}

std::optional<DiskFault> DiskFaultOf(const absl::Status& status) {
  if (status.GetPayload(kDiskFullUrl).has_value()) return DiskFault::kFull;
  if (status.GetPayload(kDiskUnwritableUrl).has_value()) return DiskFault::kUnwritable;
  return std::nullopt;
}

}  // namespace landfall

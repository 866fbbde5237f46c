#include "common/base/disk_fault.h"

#include <cerrno>

#include "absl/status/status_macros.h"
#include "common/base/files.h"
#include "tests/support/fixtures.h"

namespace landfall {
namespace {

TEST(DiskFault, AStatusCodeAloneIsNoDiskFault) {
  EXPECT_FALSE(IsDiskFault(absl::ResourceExhaustedError("too many workers")));
  EXPECT_FALSE(IsDiskFault(absl::PermissionDeniedError("wrong token")));
  EXPECT_FALSE(IsDiskFault(absl::ErrnoToStatus(EACCES, "cannot read a file")));
  EXPECT_FALSE(IsDiskFault(absl::OkStatus()));
}

TEST(DiskFault, AFailedWriteIsMarkedOnlyIfTheDiskIsTheCause) {
  for (const int error : {ENOSPC, EDQUOT})
    EXPECT_EQ(DiskFaultOf(WriteErrnoToStatus(error, "cannot write")), DiskFault::kFull) << error;
  for (const int error : {EROFS, EACCES, EPERM}) {
    EXPECT_EQ(DiskFaultOf(WriteErrnoToStatus(error, "cannot write")), DiskFault::kUnwritable)
        << error;
  }
  for (const int error : {0, EMFILE, ENOMEM, ENOENT})
    EXPECT_FALSE(IsDiskFault(WriteErrnoToStatus(error, "cannot write"))) << error;
}

TEST(DiskFault, TheMarkChangesNeitherCodeNorMessage) {
  for (const int error : {0, ENOSPC, EDQUOT, EROFS, EACCES, EPERM, EMFILE}) {
    const absl::Status marked = WriteErrnoToStatus(error, "cannot write");
    const absl::Status plain = absl::ErrnoToStatus(error, "cannot write");
    EXPECT_EQ(marked.code(), plain.code()) << error;
    EXPECT_EQ(marked.message(), plain.message()) << error;
  }
}

TEST(DiskFault, TheMarkOfAFullDiskReachesTheCallersCaller) {
  const auto save = []() -> absl::Status {
    ABSL_RETURN_IF_ERROR(AppendToFile("/dev/full", "text"));
    return absl::OkStatus();
  };
  EXPECT_EQ(DiskFaultOf(save()), DiskFault::kFull);
}

}  // namespace
}  // namespace landfall

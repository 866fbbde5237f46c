#include "common/program/output.h"

#include <cerrno>
#include <iostream>
#include <system_error>

#include "common/base/stop_signal.h"
#include "common/store/json.h"
#include "proto/report.pb.h"

namespace landfall::program {
namespace {

// Returns the first error of any write to standard output. Call it straight after each write, while
// errno still tells why.
std::error_code FlushOutput() {
  static std::error_code first;
  if (!std::cout.flush() && !first) first.assign(errno != 0 ? errno : EIO, std::generic_category());
  return first;
}

}  // namespace

void Output::Print(const google::protobuf::Message& report, std::string_view text) {
  std::cout << (json ? store::ToJson(report, /*one_line=*/true) : std::string(text));
  // A service prints its addresses and then serves until it is stopped. Whoever started it would
  // wait for those addresses for ever, so a failed write stops the service.
  if (FlushOutput()) RequestStop();
  printed_ = true;
}

int Output::Conclude(const absl::Status& status) {
  const std::error_code unwritten = FlushOutput();
  if (unwritten)
    std::cerr << "error: cannot write to standard output: " << unwritten.message() << "\n";
  if (status.ok()) return unwritten ? kExitFailed : kExitDone;
  std::cerr << "error: " << status.message() << "\n";
  if (json && !printed_) {
    proto::ErrorReport report;
    report.set_error(status.message());
    Print(report, "");
  }
  const bool bad_input = absl::IsInvalidArgument(status) || absl::IsFailedPrecondition(status) ||
                         absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status);
  return bad_input ? kExitBadInput : kExitFailed;
}

}  // namespace landfall::program

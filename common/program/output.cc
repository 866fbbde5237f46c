#include "common/program/output.h"

#include <iostream>

#include "common/store/json.h"
#include "proto/report.pb.h"

namespace landfall::program {

void Output::Print(const google::protobuf::Message& report, std::string_view text) {
  std::cout << (json ? store::ToJson(report, /*one_line=*/true) : std::string(text)) << std::flush;
  printed_ = true;
}

int Output::Conclude(const absl::Status& status) {
  if (status.ok()) return kExitDone;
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

#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace landfall::cli {

// The error of a command whose fit failed. `output` names the file that was not written.
template <typename Report>
absl::Status FailedFit(const Report& report, std::string_view output) {
  return absl::AbortedError(absl::StrCat("the fit failed, so no ", output,
                                         " was written. Possible causes, most likely first:\n  ",
                                         absl::StrJoin(report.likely_causes(), "\n  ")));
}

}  // namespace landfall::cli

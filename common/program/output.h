#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace landfall::program {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;

// What a program writes to standard output: text for a person, or with --json one JSON value.
class Output {
 public:
  bool json = false;

  void Print(const google::protobuf::Message& report, std::string_view text);

  // Prints `status` if it is an error, and returns the program's exit status. InvalidArgument,
  // FailedPrecondition and a refused token give kExitBadInput.
  int Conclude(const absl::Status& status);

 private:
  bool printed_ = false;
};

}  // namespace landfall::program

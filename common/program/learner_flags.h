#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/program/command_line.h"
#include "common/rpc/channel.h"
#include "common/rpc/credentials.h"

namespace landfall::program {

// --learner, --credentials and --insecure, for whatever connects to a learner.
class LearnerFlags {
 public:
  // These flags, and any declared after them, can also be given as LANDFALL_* variables.
  void Declare(Arguments& arguments);
  // For a command that needs no learner. Only the flag gives it one, and no variable.
  void DeclareOptional(Arguments& arguments);
  [[nodiscard]] bool is_given() const { return given_.has_value(); }

  // Refuses a plain connection beyond loopback unless it was asked for.
  absl::StatusOr<rpc::Target> Resolve(rpc::Role role) const;

 private:
  void DeclareSecurity(Arguments& arguments);

  rpc::Target target_;
  std::optional<Address> given_;
  std::string credentials_;
  bool insecure_ = false;
};

}  // namespace landfall::program

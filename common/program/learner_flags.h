#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/program/command_line.h"
#include "common/rpc/channel.h"
#include "common/rpc/credentials.h"

namespace landfall::program {

// Reads the credentials, if a folder is given. Without any, an address other than loopback needs
// `insecure`.
absl::StatusOr<rpc::Target> ResolveLearner(const Address& address, const std::string& credentials,
                                           bool insecure, rpc::Role role);

// The flags --learner, --credentials and --insecure, for any command that connects to a learner.
class LearnerFlags {
 public:
  // These flags, and any declared after them, can also be given as LANDFALL_* variables.
  void Declare(Arguments& arguments);
  // Declares the flags for a command that can also run without a learner. Only --learner selects
  // one: LANDFALL_LEARNER is ignored.
  void DeclareOptional(Arguments& arguments);
  [[nodiscard]] bool is_given() const { return given_.has_value(); }

  absl::StatusOr<rpc::Target> Resolve(rpc::Role role) const;

 private:
  void DeclareSecurity(Arguments& arguments);

  rpc::Target target_;
  std::optional<Address> given_;
  std::string credentials_;
  bool insecure_ = false;
};

}  // namespace landfall::program

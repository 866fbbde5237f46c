#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/program/learner_flags.h"
#include "common/rpc/control_client.h"

namespace landfall::cli {

// The flags and the client of a command that talks to a learner.
class Remote {
 public:
  // Call this last: any flag declared after it could also be set by an environment variable.
  void Declare(program::Arguments& arguments);
  // Like Declare, for a command that also works without a learner.
  void DeclareOptional(program::Arguments& arguments);
  [[nodiscard]] bool is_given() const { return learner_.is_given(); }

  absl::StatusOr<rpc::ControlClient> Client() const;

 private:
  void DeclareTimeout(program::Arguments& arguments);

  program::LearnerFlags learner_;
  int timeout_s_ = 5;
};

// Shows an experiment's progress until it ends.
absl::StatusOr<proto::Summary> Follow(const rpc::ControlClient& client, const std::string& id);

// Returns an error unless the experiment has used its whole budget.
absl::Status CheckSucceeded(const proto::Summary& summary);

}  // namespace landfall::cli

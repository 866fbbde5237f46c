// Helpers for the commands that name an experiment on a learner by its id.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/program/command_line.h"

namespace landfall::cli {

inline void DeclareId(program::Arguments& arguments, std::string& id) {
  arguments.RequiredText("id", "ID", id, "The experiment's id, as `submit` and `list` print it");
}

// Turns the learner's NotFound into InvalidArgument, so that an unknown id exits with status 2.
template <typename Reply>
absl::StatusOr<Reply> UnknownIdAsBadInput(absl::StatusOr<Reply> reply) {
  if (!absl::IsNotFound(reply.status())) return reply;
  return absl::InvalidArgumentError(reply.status().message());
}

}  // namespace landfall::cli

#include "common/program/learner_flags.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace landfall::program {

void LearnerFlags::Declare(Arguments& arguments) {
  arguments.AllowEnvironment();
  arguments.Endpoint("--learner", target_.address, "The learner's address");
  DeclareSecurity(arguments);
}

void LearnerFlags::DeclareOptional(Arguments& arguments) {
  arguments.Endpoint("--learner", given_, "Run the episodes on this learner's workers");
  arguments.AllowEnvironment();
  DeclareSecurity(arguments);
}

void LearnerFlags::DeclareSecurity(Arguments& arguments) {
  arguments.Text("--credentials", "DIR", credentials_,
                 "Use TLS and a token from this folder, made by `landfall credentials`");
  arguments.Flag("--insecure", insecure_, "Allow an unencrypted connection to another machine");
}

absl::StatusOr<rpc::Target> LearnerFlags::Resolve(rpc::Role role) const {
  return ResolveLearner(given_.value_or(target_.address), credentials_, insecure_, role);
}

absl::StatusOr<rpc::Target> ResolveLearner(const Address& address, const std::string& credentials,
                                           bool insecure, rpc::Role role) {
  rpc::Target target{address};
  if (!credentials.empty()) {
    ABSL_ASSIGN_OR_RETURN(target.credentials, rpc::ReadClientCredentials(credentials, role));
  } else if (!insecure && !target.address.IsLoopback()) {
    return absl::InvalidArgumentError(
        absl::StrCat(target.address.ToString(),
                     " is not a loopback address: give --credentials, or --insecure on a network "
                     "that you trust"));
  }
  return target;
}

}  // namespace landfall::program

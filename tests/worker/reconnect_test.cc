#include "common/rpc/reconnect.h"

#include "tests/support/fixtures.h"

namespace landfall::worker {
namespace {

// The learner at `host` refuses twice, and then the worker is stopped. No socket is opened.
absl::Status OutcomeOfRefusals(const std::string& host, const absl::Status& refusal) {
  const rpc::Target learner{.address = {host, kDefaultLearnerPort}};
  telemetry::Metrics metrics;
  std::atomic<bool> stop = false;
  int sessions = 0;
  const auto session = [&](const rpc::Target& /*learner*/) {
    stop = ++sessions > 2;
    return rpc::SessionEnd{.status = refusal};
  };
  return rpc::StayConnected({"worker", learner, [&] { return rpc::Target(learner); }}, session,
                            metrics, stop);
}

TEST(Reconnect, AWorkerWaitsForALearnerOfItsBuildExceptOnLoopback) {
  const absl::Status refusal = absl::FailedPreconditionError("run the same build on both");
  EXPECT_THAT(OutcomeOfRefusals("learner.invalid", refusal), IsOk());
  EXPECT_THAT(OutcomeOfRefusals("127.0.0.1", refusal), FailsWith("turned this worker away"));
}

TEST(Reconnect, AWorkerEndsAtOnceForBadResultsOrATokenThatWasNeverAccepted) {
  for (const absl::Status& refusal :
       {absl::AbortedError("results"), absl::UnauthenticatedError("token")})
    EXPECT_THAT(OutcomeOfRefusals("learner.invalid", refusal),
                FailsWith("turned this worker away"));
}

}  // namespace
}  // namespace landfall::worker

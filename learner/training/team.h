#pragma once

#include <functional>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "common/telemetry/metrics.h"
#include "learner/training/agent.h"

namespace landfall::learner {

// The learner processes that compute one run's updates. This one does them alone.
class Team {
 public:
  // How the last update was shared.
  struct Usage {
    int learners = 1;
    // The threads of all learners but this one.
    int other_threads = 0;
    // The time in which this learner only waited for sums.
    double wait_seconds = 0;
  };

  virtual ~Team() = default;

  // Is told of each trajectory as it arrives, on any thread. It does not block.
  virtual void Anticipate(UnitKey /*key*/, const SharedTrajectory& /*trajectory*/) {}

  // As Agent::Learn. The result does not depend on who takes part.
  virtual absl::StatusOr<ppo::UpdateStats> Learn(Agent& agent,
                                                 std::span<const SharedTrajectory> shards,
                                                 int64_t update) {
    return agent.Learn(shards, update);
  }

  [[nodiscard]] virtual Usage usage() const { return {}; }
};

// What a Team is made for. Its log lines start with `log_prefix`. It counts each update that it has
// to begin again in `redone_updates`, which must outlive it.
struct TeamSpec {
  std::shared_ptr<const rollout::TaskSpec> task_spec;
  std::string log_prefix;
  prometheus::Counter& redone_updates;
};

using MakeTeam = std::function<std::unique_ptr<Team>(const TeamSpec&)>;

}  // namespace landfall::learner

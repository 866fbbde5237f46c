#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/rpc/control_client.h"
#include "transfer/eval/scenario.h"

namespace landfall::transfer {

using Episodes = std::vector<proto::EpisodeRecord>;

// Episodes 0 to `episodes` - 1 of a scenario.
struct Batch {
  // The batch's name in the progress line.
  std::string label;
  int episodes = 0;
  // If above 0, this many consecutive episodes share one draw of the physics.
  int episodes_per_draw = 0;
  sim::EngineKind engine = sim::EngineKind::kMujoco;
  // If true, every action is zero in place of the policy's, and there is no safety layer.
  bool zero_actions = false;
};

// Runs episodes on local threads or on a learner's workers. The results are the same either way.
struct Trials {
  absl::StatusOr<Episodes> Run(const Scenario& scenario, const Batch& batch);

  int seed = 0;
  int threads = 1;
  std::optional<rpc::ControlClient> fleet;
  // Receives the share of the batch that is done, and a progress text. Only one thread at a time
  // calls it.
  std::function<void(double, const std::string&)> show = [](double /*done*/,
                                                            const std::string& /*text*/) {};
  int64_t total_episodes = 0;
};

}  // namespace landfall::transfer

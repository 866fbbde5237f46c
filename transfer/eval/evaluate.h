#pragma once

#include <optional>
#include <string>

#include "proto/transfer.pb.h"
#include "transfer/eval/trials.h"

namespace landfall::transfer {

struct EvaluationOptions {
  int episodes = 100;
  sim::EngineKind engine = sim::EngineKind::kMujoco;
  // The number of physics settings to draw for the tail. With 0, the tail is not evaluated.
  int draws = 0;
  int episodes_per_draw = 10;
  // If set, the stress test runs too, with this many episodes at each point of a sweep.
  std::optional<int> sweep_episodes;
};

struct Evaluation {
  proto::EvalReport report;
  Episodes episodes;
};

// Runs seeded episodes with the policy's mean action.
absl::StatusOr<Evaluation> Evaluate(const Subject& subject, const EvaluationOptions& options,
                                    Trials& trials);

// Runs the policy of `other` on the same episodes as `evaluation`, and compares the two.
absl::StatusOr<proto::Comparison> CompareWith(const SubjectOptions& other, const Scenario& scenario,
                                              const Evaluation& evaluation, Trials& trials);

}  // namespace landfall::transfer

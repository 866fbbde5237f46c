// The phases of a run: a teacher's training, distillation, cloning and PPO.
#pragma once

#include <cstdint>
#include <memory>

#include "learner/ppo/options.h"
#include "learner/ppo/state.h"
#include "proto/experiment.pb.h"

namespace landfall::learner {

// How the updates of one phase learn. It is immutable, so a resumed run needs only the update's
// number.
class TrainingPhase {
 public:
  virtual ~TrainingPhase() = default;

  // Whether the teacher labels each sample with its own action.
  [[nodiscard]] virtual bool imitates_teacher() const { return false; }
  // The rows of demonstrations that join each batch.
  [[nodiscard]] virtual int64_t demonstration_rows() const { return 0; }

  // The minibatches of an epoch, given `ppo.minibatches`.
  [[nodiscard]] virtual int minibatches(int usual) const { return usual; }

  // Changes the experiment's `options` into those of this update, and the optimiser's state where
  // the phase sets its rate.
  virtual void Prepare(int64_t update, ppo::Options& options, ppo::State& state) const = 0;
};

// The phase that an update belongs to, counted from 0.
std::unique_ptr<TrainingPhase> PhaseOfUpdate(const proto::Experiment& experiment, int64_t update);

}  // namespace landfall::learner

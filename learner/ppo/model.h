#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "learner/ppo/executor.h"
#include "learner/ppo/options.h"
#include "learner/ppo/state.h"

namespace landfall::ppo {

inline constexpr double kAdamBeta1 = 0.9;
inline constexpr double kAdamBeta2 = 0.999;
inline constexpr double kAdamEpsilon = 1e-8;
// The rate changes by kRateFactor when the KL is off its target by more than kKlTolerance times.
inline constexpr double kRateFactor = 1.5;
inline constexpr double kKlTolerance = 2;
inline constexpr double kLeastRate = 1e-5;
inline constexpr double kMostRate = 1e-2;

// The networks' outputs for B samples with A actions.
struct Outputs {
  // [B, A] and [A]: a Gaussian over actions.
  std::vector<float> means;
  std::vector<float> log_std;
  // [B]
  std::vector<float> values;
};

// How samples follow one another, for a recurrent actor. These are as in Batch.
struct Sequences {
  int steps = 0;
  std::span<const float> memories;
  std::span<const StepOutcome> outcomes;
};

// What stays fixed through an update. "Proximal" is the learner's policy before the update, which
// with lag is newer than the "behaviour" policy that acted.
struct Targets {
  // The observations, not normalised.
  std::span<const float> observations;
  std::vector<float> actions;
  Outputs proximal;
  // All [B]. The advantages are standardised, and weighted by proximal over behaviour probability.
  std::vector<float> log_probabilities;
  std::vector<float> advantages;
  std::vector<float> values;
  Sequences sequences;
  // Both empty, or [B, A] and [B]: the actor's squared error from each label is a loss of that
  // weight. If it makes estimates, each label is followed by their true values.
  std::vector<float> labels;
  std::vector<float> label_weights;
  // The rows from this one on are demonstrations, from which the critic learns nothing.
  int64_t first_demonstration = std::numeric_limits<int64_t>::max();
};

// The parts of the decoupled PPO loss (Hilton, Cobbe and Schulman, 2021), summed over samples.
struct LossSums {
  double policy = 0;
  double value = 0;
  // The KL divergence from the proximal policy.
  double kl = 0;
  double clipped = 0;
  // The unweighted squared errors of the actions, over the rows whose label has a weight above 0.
  double imitation = 0;
};

// The actor, the critic and their optimiser, for the length of one update.
class Model {
 public:
  virtual ~Model() = default;

  // Runs both networks on raw observations [B, D].
  virtual Outputs Evaluate(std::span<const float> observations, const Sequences& sequences) = 0;
  // Runs only the critic on raw observations [B, D].
  virtual std::vector<float> Values(std::span<const float> observations) = 0;

  // Sets the targets of the epochs that follow. `targets` must outlive those epochs.
  virtual void SetTargets(const Targets& targets) = 0;

  // Cuts `samples` into equal minibatches. For each it adapts the learning rate to the KL, except
  // before the first step, where the KL is 0; clips the gradient of the actor and of the critic
  // separately, so that the scale of the returns cannot slow the actor down; and takes an Adam
  // step. For a recurrent actor, each environment's samples must stand together.
  virtual void RunEpoch(std::span<const int64_t> samples, int64_t minibatches) = 0;

  // Writes all of `state` except the normaliser, and returns the loss summed over all steps.
  virtual LossSums Save(State& state) = 0;
};

// Whether both networks are dense layers alone. Only then can MakeCpuModel, the faster, train them.
bool FitsCpuModel(const Shapes& shapes);

// The arguments of both must outlive the result.
std::unique_ptr<Model> MakeCpuModel(const Shapes& shapes, const Options& options,
                                    const State& state, const Executor& executor);
std::unique_ptr<Model> MakeLibTorchModel(const Shapes& shapes, const Options& options,
                                         const State& state, const Executor& executor);

}  // namespace landfall::ppo

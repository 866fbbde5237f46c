#include "learner/training/phases.h"

#include <algorithm>
#include <cmath>

#include "task/rollout/plan.h"

namespace landfall::learner {
namespace {

// Fine-tuning starts gently, and the KL then adapts its rate.
constexpr double kFirstFineTuningRate = 1e-4;
// Cloning has few updates, so it takes many small steps in each.
constexpr double kCloningRate = 1e-3;
constexpr int64_t kCloningMinibatch = 128;
// After cloning, a batch has one row of the demonstrations for this many samples.
constexpr int64_t kSamplesPerDemonstration = 8;
// After cloning, the young critic's advantages would undo what was cloned. So the demonstrations
// begin this many times heavier, and lose that extra weight over this many times the cloning's
// length.
constexpr double kHandoverWeight = 20;
constexpr int64_t kHandoverLength = 10;

// Learning from rewards, as a teacher does throughout.
class Reinforcement : public TrainingPhase {
 public:
  explicit Reinforcement(const proto::Experiment& experiment)
      : plan_(experiment), anneal_samples_(experiment.ppo().anneal_samples()) {}

  void Prepare(int64_t update, ppo::Options& options, ppo::State& state) const override {
    if (anneal_samples_ == 0) return;
    const double done =
        static_cast<double>(update * plan_.batch_samples()) / static_cast<double>(anneal_samples_);
    const double share = std::lerp(1.0, 0.05, std::min(1.0, done));
    options.target_kl *= share;
    if (options.target_kl == 0)
      state.learning_rate = static_cast<float>(share * options.learning_rate);
  }

 protected:
  [[nodiscard]] const rollout::Plan& plan() const { return plan_; }

 private:
  rollout::Plan plan_;
  int64_t anneal_samples_;
};

// A teacher of a single update comes from a warm start, and a fresh optimiser's first steps would
// harm it.
class FrozenTeacher : public TrainingPhase {
 public:
  void Prepare(int64_t /*update*/, ppo::Options& options, ppo::State& state) const override {
    state.learning_rate = 0;
    options.target_kl = 0;
  }
};

// The actor learns from rewards, and from demonstrations too if the experiment weighs them.
class ActorPpo : public Reinforcement {
 public:
  explicit ActorPpo(const proto::Experiment& experiment)
      : Reinforcement(experiment),
        weighs_demonstrations_(experiment.demonstrations().weight() > 0) {}

  [[nodiscard]] int64_t demonstration_rows() const override {
    return weighs_demonstrations_ ? 1 + plan().batch_samples() / kSamplesPerDemonstration : 0;
  }

  void Prepare(int64_t update, ppo::Options& options, ppo::State& state) const override {
    if (update > 0 && rollout::Imitates(plan().PhaseOf(update - 1))) {
      // Adam's moments belong to the imitation loss.
      std::ranges::fill(state.first_moments, 0);
      std::ranges::fill(state.second_moments, 0);
      state.optimizer_steps = 0;
      state.learning_rate =
          static_cast<float>(options.target_kl > 0 ? kFirstFineTuningRate : options.learning_rate);
    }
    if (const int64_t cloning = plan().cloning_updates; cloning > 0) {
      const double done =
          static_cast<double>(update - cloning) / static_cast<double>(kHandoverLength * cloning);
      options.demonstration_weight *= std::lerp(kHandoverWeight, 1.0, std::min(1.0, done));
    }
    Reinforcement::Prepare(update, options, state);
  }

 private:
  bool weighs_demonstrations_;
};

// A student imitates its teacher at a fixed rate.
class Distillation : public ActorPpo {
 public:
  explicit Distillation(const proto::Experiment& experiment)
      : ActorPpo(experiment), rate_(experiment.distillation().learning_rate()) {}

  [[nodiscard]] bool imitates_teacher() const override { return true; }

  void Prepare(int64_t /*update*/, ppo::Options& options, ppo::State& state) const override {
    state.learning_rate = static_cast<float>(rate_);
    options.target_kl = options.entropy_weight = 0;
  }

 private:
  double rate_;
};

// The actor imitates the demonstrations alone, while the critic learns from its rollouts.
class Cloning : public TrainingPhase {
 public:
  explicit Cloning(int64_t batch_samples) : batch_samples_(batch_samples) {}

  [[nodiscard]] int64_t demonstration_rows() const override { return batch_samples_; }
  [[nodiscard]] int minibatches(int /*usual*/) const override {
    return static_cast<int>(1 + batch_samples_ / kCloningMinibatch);
  }

  void Prepare(int64_t /*update*/, ppo::Options& options, ppo::State& state) const override {
    options.clones = true;
    options.target_kl = options.entropy_weight = 0;
    state.learning_rate = static_cast<float>(kCloningRate);
  }

 private:
  int64_t batch_samples_;
};

}  // namespace

std::unique_ptr<TrainingPhase> PhaseOfUpdate(const proto::Experiment& experiment, int64_t update) {
  const rollout::Plan plan(experiment);
  switch (plan.PhaseOf(update)) {
    case rollout::Phase::kTeacher:
      if (plan.teacher_updates == 1) return std::make_unique<FrozenTeacher>();
      return std::make_unique<Reinforcement>(experiment);
    case rollout::Phase::kDistillation:
      return std::make_unique<Distillation>(experiment);
    case rollout::Phase::kCloning:
      return std::make_unique<Cloning>(plan.batch_samples());
    case rollout::Phase::kPpo:
      break;
  }
  return std::make_unique<ActorPpo>(experiment);
}

}  // namespace landfall::learner

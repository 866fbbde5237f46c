// Compares the lanes engine with MuJoCo, one physics step at a time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "task/compile/task.h"
#include "task/rollout/actor.h"

namespace landfall {

struct StepErrors {
  // In rad/s or m/s.
  static constexpr double kTolerance = 1e-3;

  // The error that this share of the states does not exceed.
  [[nodiscard]] double Quantile(double share) const;
  [[nodiscard]] int outliers() const;
  [[nodiscard]] int unexplained() const { return outliers() - sensitive - manifold; }
  void Add(const StepErrors& other);
  [[nodiscard]] std::string Summary() const;

  // For each state, in rising order: the largest difference of any velocity after the step.
  std::vector<double> errors;
  // The outliers at which MuJoCo's own result changes by half as much or more, once its positions
  // and sizes are changed by up to 5e-7, a few of float32's roundings. A contact that is just about
  // to open does that.
  int sensitive = 0;
  // The other outliers in which a geom touches a height field, or two shapes touch for which
  // MuJoCo's contact points come from an iterative search or are not unique.
  int manifold = 0;
  int contacts = 0;
};

struct StepComparison {
  int states = 1000;
  // The policy that acts with its exploration noise. Without one, each action is noise whose
  // deviation is its entry in `noise`, or 1 if it has none.
  const rollout::Actor* actor = nullptr;
  std::vector<double> noise;
  // The most control steps of one episode.
  int episode_steps = 100;
  uint64_t seed = 1;
};

// Runs the task in lanes. From each state that it visits, mj_step takes the same step with a
// solver that has fully converged.
StepErrors CompareSteps(const std::shared_ptr<const task::Task>& task,
                        const StepComparison& options);

}  // namespace landfall

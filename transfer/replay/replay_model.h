#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "task/compile/task.h"
#include "transfer/logs/layout.h"

namespace landfall::transfer {

// One number to be fitted: a randomizer's draw for one element, or for all of its elements.
struct Unknown {
  // The randomizer term that applies this number, with every parameter written out.
  proto::Entry term;
  // The name of the experiment's randomizer that this unknown came from.
  std::string source;
  task::Range prior;
  double start = 0;
  // The value that describes the robot before the fit; if unset, the model is left as it is.
  std::optional<double> nominal;
  // For a fit to a trained run, the range that the run was trained with.
  std::optional<task::Range> trained;

  [[nodiscard]] const task::RandomizerTraits& traits() const { return task::TraitsOf(term); }
  [[nodiscard]] bool Is(task::Category category) const { return traits().category == category; }
  [[nodiscard]] double width() const { return prior.high - prior.low; }
};

// A robot without its task, stepped one physics step at a time, for replaying logs.
struct ReplayModel {
  // An unknown with a fixed value has a prior of zero width. The task's randomizers are in the same
  // order as the unknowns.
  std::vector<Unknown> unknowns;
  std::shared_ptr<const task::Task> task;
  // If there are any, the replay has them and the scene's fixed objects.
  TrackedObjects objects;

  // The free joint of one of the `objects`.
  [[nodiscard]] int JointOf(int object) const;
  [[nodiscard]] const sim::Robot& robot() const { return task->world.robot; }
  [[nodiscard]] double timestep_s() const { return task->world.model->opt.timestep; }
  // Each returns one value for each unknown. NaN means that the unknown is not applied.
  [[nodiscard]] std::vector<double> Starts() const;
  [[nodiscard]] std::vector<double> Nominals() const;
};

// Makes unknowns of the randomizers that can be fitted to a log. Each prior covers the ranges of
// all curriculum stages. A randomizer with `each` gives one unknown for each element, unless it has
// more than `most_elements`.
std::vector<Unknown> UnknownsOf(const task::Task& task, size_t most_elements,
                                const TrackedObjects& objects = {});

// The names of the randomizers that cannot be fitted.
std::vector<std::string> NotFittable(const task::Task& task, const TrackedObjects& objects);

absl::StatusOr<ReplayModel> MakeReplayModel(const task::Task& task, std::vector<Unknown> unknowns,
                                            const TrackedObjects& objects = {});

// Both return the value with this name, and add it first if it is missing.
proto::Value& ChildOf(proto::Value& mapping, std::string_view name);
inline proto::Value& ParameterOf(proto::Entry& term, std::string_view name) {
  return ChildOf(*term.mutable_value(), name);
}
proto::Value RangeValue(task::Range range);

}  // namespace landfall::transfer

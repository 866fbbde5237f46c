#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "task/compile/task.h"

namespace landfall::transfer {

// One number to be fitted: a randomizer's draw for one element, or for all of its elements.
struct Unknown {
  // The randomizer that stands for it, written out.
  proto::Entry term;
  // The name of the experiment's randomizer that it is, or is a part of.
  std::string source;
  task::Range prior;
  double start = 0;
  // The value that describes the robot before the fit; if unset, the model is left as it is.
  std::optional<double> nominal;
  // What a run was trained with.
  std::optional<task::Range> trained;

  [[nodiscard]] const task::RandomizerTraits& traits() const { return task::TraitsOf(term); }
  [[nodiscard]] bool Is(task::Category category) const { return traits().category == category; }
  [[nodiscard]] double width() const { return prior.high - prior.low; }
};

// A robot without its task, stepped one physics step at a time, for replaying logs.
struct ReplayModel {
  // A fixed value has no width. The randomizers are in the same order.
  std::vector<Unknown> unknowns;
  std::shared_ptr<const task::Task> task;

  [[nodiscard]] const sim::Robot& robot() const { return task->world.robot; }
  [[nodiscard]] double timestep_s() const { return task->world.model->opt.timestep; }
  // By unknown. NaN means that it is not applied.
  [[nodiscard]] std::vector<double> Starts() const;
  [[nodiscard]] std::vector<double> Nominals() const;
};

// The randomizers of `task` that a log can tell, each over all that its stages draw from. One with
// `each` becomes an unknown for each element, unless it has more than `most_elements`.
std::vector<Unknown> UnknownsOf(const task::Task& task, size_t most_elements);

// The names of the others.
std::vector<std::string> NotFittable(const task::Task& task);

absl::StatusOr<ReplayModel> MakeReplayModel(const task::Task& task, std::vector<Unknown> unknowns);

// Each adds the value if it is not there.
proto::Value& ChildOf(proto::Value& mapping, std::string_view name);
inline proto::Value& ParameterOf(proto::Entry& term, std::string_view name) {
  return ChildOf(*term.mutable_value(), name);
}
proto::Value RangeValue(task::Range range);

}  // namespace landfall::transfer

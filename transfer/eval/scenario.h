#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "policy/file/policy.h"
#include "proto/checkpoint.pb.h"
#include "task/compile/task.h"

namespace landfall::transfer {

// A policy, and the task and conditions in which it is evaluated.
struct Scenario {
  std::shared_ptr<const task::Task> task;
  // The policy, and the conditions under which episodes start.
  proto::PolicyVersion version;
  // The encoded limits of the safety layer that its episodes run behind, or empty for none.
  std::string safety;
};

struct SubjectOptions {
  std::string run;
  std::string checkpoint = "latest";
  // An experiment file that supplies everything but the controller. If empty, the run's own
  // experiment does.
  std::string conditions;
  // KEY=VALUE changes to that experiment.
  std::vector<std::string> overrides;
  // The curriculum stage to draw from. The default is the last stage.
  std::optional<int> stage;
  // Whether the episodes run behind the runtime's safety layer.
  bool guarded = false;
};

// The policy under evaluation: a run's checkpoint, the task that it was trained on, and the
// scenario to evaluate it in.
struct Subject {
  proto::Checkpoint checkpoint;
  std::shared_ptr<const task::Task> trained;
  Scenario scenario;
  // Whether the run's experiment or model is known to have changed since training.
  bool is_edited = false;

  [[nodiscard]] policy::Policy Policy() const;

  // The conditions that the curriculum had reached at this checkpoint.
  [[nodiscard]] const proto::Conditions& trained_conditions() const {
    return checkpoint.versions().rbegin()->conditions();
  }
};

// Loads a checkpoint for evaluation. The scenario's conditions combine the requested stage, the
// last stages of the other tracks, the ranges to which the run had widened, and the curriculum's
// changes for evaluation. The user's overrides take precedence over all of those.
absl::StatusOr<Subject> LoadAnySubject(const SubjectOptions& options);
// Like LoadAnySubject, but refuses a teacher's checkpoint, which no robot could run.
absl::StatusOr<Subject> LoadSubject(const SubjectOptions& options);

// Loads the scenario of an experiment or a rig alone, with no policy.
absl::StatusOr<Scenario> LoadScenario(const std::filesystem::path& file,
                                      std::span<const std::string> overrides,
                                      std::optional<int> stage = std::nullopt);

// Returns `scenario` with the policy and the controller of `other` in place of its own.
absl::StatusOr<Scenario> WithPolicyOf(const Scenario& scenario, const Subject& other);

// Returns `scenario` with these ranges, which are keyed by the randomizer's index. Fails for a
// range that would be invalid in the experiment file.
absl::StatusOr<Scenario> WithRanges(const Scenario& scenario,
                                    const std::map<int, proto::Range>& ranges);

proto::Range MakeRange(double low, double high);

}  // namespace landfall::transfer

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

// A policy, and the world that it is tried in.
struct Scenario {
  std::shared_ptr<const task::Task> task;
  // With the conditions that episodes start under.
  proto::PolicyVersion version;
  // The encoded limits of the safety layer that its episodes run behind, or empty for none.
  std::string safety;
};

struct SubjectOptions {
  std::string run;
  std::string checkpoint = "latest";
  // An experiment to take everything but the controller from. By default, the run's.
  std::string conditions;
  // Changes to that experiment.
  std::vector<std::string> overrides;
  // By default, the last.
  std::optional<int> stage;
  // Whether its episodes run behind the runtime's safety layer.
  bool guarded = false;
};

// A run's checkpoint, ready to be tried.
struct Subject {
  proto::Checkpoint checkpoint;
  std::shared_ptr<const task::Task> trained;
  Scenario scenario;

  [[nodiscard]] policy::Policy Policy() const;

  // As far as the curriculum had come.
  [[nodiscard]] const proto::Conditions& trained_conditions() const {
    return checkpoint.versions().rbegin()->conditions();
  }
};

// Its conditions are the stage asked for, the other tracks' last stages, the ranges that the run
// widened to, the changes for evaluation, and over all of those the user's overrides.
absl::StatusOr<Subject> LoadAnySubject(const SubjectOptions& options);
// The same, but refuses a teacher, which no robot could run.
absl::StatusOr<Subject> LoadSubject(const SubjectOptions& options);

// The same for an experiment or a rig alone, with no policy.
absl::StatusOr<Scenario> LoadScenario(const std::filesystem::path& file,
                                      std::span<const std::string> overrides);

// With `other`'s policy and controller in place of its own.
absl::StatusOr<Scenario> WithPolicyOf(const Scenario& scenario, const Subject& other);

// With these ranges, by randomizer. Fails for one that the experiment could not have stated.
absl::StatusOr<Scenario> WithRanges(const Scenario& scenario,
                                    const std::map<int, proto::Range>& ranges);

proto::Range MakeRange(double low, double high);

}  // namespace landfall::transfer

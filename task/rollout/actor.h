#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/random.h"
#include "policy/file/policy.h"
#include "policy/network/network.h"
#include "proto/unit.pb.h"
#include "task/compile/task.h"
#include "task/curriculum/curriculum_spec.h"

namespace landfall::rollout {

// A policy version, ready to act in a task. Immutable, so threads share it.
class Actor {
 public:
  // Refuses a version that is damaged, or was made for another controller than the task's.
  static absl::StatusOr<Actor> Create(const task::Task& task, const proto::PolicyVersion& version);
  // The same checks, for a caller that has no compiled model, such as the learner.
  static absl::StatusOr<Actor> Create(const policy::ControllerSpec& controller,
                                      const task::CurriculumSpec& curriculum_spec, int randomizers,
                                      const proto::PolicyVersion& version);

  [[nodiscard]] const policy::Network& network() const { return network_; }
  [[nodiscard]] const proto::Conditions& conditions() const { return conditions_; }

  // Whether the network reads the critic's privileged observations too.
  [[nodiscard]] bool is_teacher() const { return is_teacher_; }

  // Replaces the mean `action` by a sample around it, and returns the sample's log-probability.
  // `noise` is scratch space of the same size.
  float Explore(Random random, std::span<float> noise, std::span<float> action) const;

 private:
  Actor(const policy::Policy& policy, proto::Conditions conditions);

  policy::Network network_;
  proto::Conditions conditions_;
  bool is_teacher_;
  std::vector<float> std_;
  // The log-probability of the mean.
  float peak_log_probability_ = 0;
};

}  // namespace landfall::rollout

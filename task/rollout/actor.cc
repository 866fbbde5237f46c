#include "task/rollout/actor.h"

#include <cmath>
#include <numbers>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "policy/file/policy_file.h"

namespace landfall::rollout {

absl::StatusOr<Actor> Actor::Create(const task::Task& task, const proto::PolicyVersion& version) {
  ABSL_ASSIGN_OR_RETURN(Actor actor, Create(task.actor.spec, task.curriculum_spec,
                                            static_cast<int>(task.randomizers.size()), version));
  if (actor.is_teacher() && actor.network().input_size() != task.observation_size()) {
    return absl::InvalidArgumentError(
        "the teacher was trained with `observations.critic` of a different size than this "
        "experiment's");
  }
  // A recurrent student's teacher has no memory.
  if (const int size = actor.network().memory_size(); size > 0 && size != task.recurrent_width()) {
    return absl::InvalidArgumentError(
        "the policy was trained with a different `network.recurrent` or `network.recurrent_width` "
        "than this experiment's");
  }
  return actor;
}

absl::StatusOr<Actor> Actor::Create(const policy::ControllerSpec& controller,
                                    const task::CurriculumSpec& curriculum_spec, int randomizers,
                                    const proto::PolicyVersion& version) {
  std::string error;
  const std::optional<policy::Policy> policy = policy::DecodePolicy(version.policy(), error);
  if (!policy) return absl::DataLossError(error);
  if (policy->controller != controller) {
    return absl::InvalidArgumentError(
        "the policy was trained with another controller: its joints, gains, limits, default pose, "
        "`control`, `motion` or `observations.actor` differ from this experiment's");
  }
  const proto::Conditions& conditions = version.conditions();
  const auto is_randomizers = [randomizers](const proto::Bound& bound) {
    return bound.setting() >= 0 && bound.setting() < randomizers;
  };
  if (conditions.ranges_size() != curriculum_spec.ranges_size() ||
      conditions.track_stages_size() != curriculum_spec.tracks_size() - 1 ||
      !std::ranges::all_of(conditions.bounds(), is_randomizers)) {
    return absl::InvalidArgumentError(
        "the policy's curriculum conditions do not match this experiment's `curriculum` and "
        "`randomizers`");
  }
  return Actor(*policy, version.conditions());
}

Actor::Actor(const policy::Policy& policy, proto::Conditions conditions)
    : network_(policy.actor),
      conditions_(std::move(conditions)),
      is_teacher_(policy.privileged_inputs > 0) {
  for (const float log_std : policy.log_std) {
    std_.push_back(std::exp(log_std));
    peak_log_probability_ -= log_std + 0.5F * std::log(2 * std::numbers::pi_v<float>);
  }
}

float Actor::Explore(Random random, std::span<float> noise, std::span<float> action) const {
  random.FillNormal(noise);
  float log_probability = peak_log_probability_;
  for (size_t i = 0; i < action.size(); ++i) {
    action[i] += std_[i] * noise[i];
    log_probability -= 0.5F * noise[i] * noise[i];
  }
  return log_probability;
}

}  // namespace landfall::rollout

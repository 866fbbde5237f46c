#include "task/rollout/settings_check.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/config/key_error.h"
#include "task/compile/networks.h"
#include "task/rollout/plan.h"

namespace landfall::rollout {

namespace {

using config::KeyPath;

absl::Status CheckWorkspace(const proto::Safety& safety) {
  if (safety.workspace_low_m_size() != 3)
    return KeyPath{"safety", "workspace_low_m"}.Error("must be [x, y, z]");
  if (std::ranges::equal(safety.workspace_low_m(), safety.workspace_high_m(), std::less()))
    return absl::OkStatus();
  return KeyPath{"safety", "workspace_high_m"}.Error(
      "must be [x, y, z], with each value above the same one in safety.workspace_low_m");
}

struct NetworkSize {
  int64_t parameters = 0;
  int64_t units = 0;
};

// `units` counts the activations, in floats, that an update keeps for each sample.
NetworkSize SizeOf(const policy::graph::Graph& network) {
  using policy::graph::Op;
  NetworkSize size;
  for (const policy::graph::Node& node : network.nodes) {
    if (node.op == Op::kParameter) {
      size.parameters += node.size();
    } else if (node.op == Op::kGru) {
      // Autograd keeps the two layers' outputs, the gates and their products.
      size.units += int64_t{12} * node.width;
    } else if (node.op == Op::kConvolve) {
      // An update first passes the whole batch through a convolution at once, whereas other layers
      // work in tiles.
      size.units += int64_t{16} * node.width;
    } else if (node.op != Op::kInput && node.op != Op::kConcat) {
      size.units += node.width;
    }
  }
  return size;
}

// The size of the actor or the teacher, whichever is larger, together with the critic's.
absl::StatusOr<NetworkSize> SizeOf(const task::Task& task) {
  const proto::Experiment& experiment = task.experiment();
  const int inputs = task.observation_size();
  const policy::graph::Graph actors_graph = task::DescribeActor(experiment, task.actor.spec);
  const NetworkSize actor = SizeOf(actors_graph);
  const NetworkSize teacher =
      experiment.teacher().samples() == 0
          ? NetworkSize()
          : SizeOf(task::DescribeTeacher(experiment, task.actor.spec, inputs));
  const NetworkSize critic = SizeOf(task::DescribeCritic(experiment, task.actor.spec, inputs));
  if (actor.parameters <= kMaxParameters && !policy::graph::IsWellFormed(actors_graph))
    return KeyPath{"network", "convolutions"}.Error(
        "are too large to compute; use smaller images, fewer channels or larger strides");
  return NetworkSize{std::max(actor.parameters, teacher.parameters) + critic.parameters,
                     std::max(actor.units, teacher.units) + critic.units};
}

absl::Status CheckImitation(const task::Task& task) {
  const proto::Experiment& experiment = task.experiment();
  if (experiment.teacher().latent() > 0 && task.critic.size == 0)
    return KeyPath{"teacher", "latent"}.Error(
        "needs a term under `observations.critic`, which the teacher encodes into the latent");
  if (experiment.teacher().latent() > 0 && task.recurrent_width() == 0)
    return KeyPath{"teacher", "latent"}.Error(
        "needs `network.recurrent: gru`, with which the student estimates the latent");
  if (experiment.distillation().samples() > 0 && experiment.teacher().samples() == 0)
    return KeyPath{"distillation", "samples"}.Error(
        "needs `teacher.samples`; to train without a teacher, set `distillation.samples` to null");
  if (!experiment.demonstrations().logs().empty() && experiment.teacher().latent() > 0)
    return KeyPath{"demonstrations", "logs"}.Error(
        "cannot train a student that estimates a latent, since logs do not have it; set "
        "`teacher.latent` to null");
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckTrainingSettings(const task::Task& task, size_t state_bytes) {
  const proto::Experiment& experiment = task.experiment();
  ABSL_RETURN_IF_ERROR(CheckWorkspace(experiment.safety()));
  ABSL_RETURN_IF_ERROR(CheckImitation(task));
  const Plan plan(experiment);
  const size_t env_bytes = plan.EnvBytes(task.observation_size(), task.action_size(), state_bytes);
  if (const size_t bytes = plan.EnvCount(0) * env_bytes; bytes > kMaxUnitBytes) {
    return KeyPath{"rollout", "shard_envs"}.Error(
        absl::StrCat(plan.EnvCount(0), " environments of ", plan.steps, " steps give ", bytes >> 20,
                     " MiB of results for each shard; the limit is ", kMaxUnitBytes >> 20,
                     " MiB, so lower rollout.shard_envs or rollout.steps"));
  }
  // A checkpoint holds every state, and Protobuf cannot exceed 2 GiB.
  if (plan.envs * env_bytes > kMaxBatchBytes || plan.envs * state_bytes > kMaxBatchBytes / 4) {
    return KeyPath{"rollout", "envs"}.Error(absl::StrCat(
        WithCommas(plan.envs), " environments of ", plan.steps, " steps make a batch of ",
        plan.envs * env_bytes >> 20, " MiB, with ", plan.envs * state_bytes >> 20,
        " MiB of states; the limits are ", kMaxBatchBytes >> 20, " MiB for a batch and ",
        kMaxBatchBytes >> 22, " MiB for its states, so lower rollout.envs or rollout.steps"));
  }
  if (experiment.ppo().minibatches() > plan.batch_samples()) {
    return KeyPath{"ppo", "minibatches"}.Error(
        absl::StrCat(experiment.ppo().minibatches(), " is more than the ", plan.batch_samples(),
                     " samples of a batch (rollout.envs x rollout.steps)"));
  }
  const proto::Network& network = experiment.network();
  ABSL_ASSIGN_OR_RETURN(const NetworkSize size, SizeOf(task));
  const auto [parameters, units] = size;
  if (parameters > kMaxParameters) {
    return KeyPath{"network"}.Error(absl::StrCat(
        "has ", WithCommas(parameters), " parameters; the limit is ", WithCommas(kMaxParameters)));
  }
  if (units * plan.batch_samples() > kMaxBatchActivations) {
    return KeyPath{"network"}.Error(absl::StrCat(
        "has ", WithCommas(units), " activations for each sample, so a batch may have at most ",
        WithCommas(kMaxBatchActivations / units), " samples, not ",
        WithCommas(plan.batch_samples()),
        "; use a smaller network, or lower rollout.envs or rollout.steps"));
  }
  if (network.initial_std() < network.min_std() || network.initial_std() > network.max_std()) {
    return KeyPath{"network", "initial_std"}.Error(
        absl::StrCat(network.initial_std(), " must be between network.min_std (", network.min_std(),
                     ") and network.max_std (", network.max_std(), ")"));
  }
  return absl::OkStatus();
}

}  // namespace landfall::rollout

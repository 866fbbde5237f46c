#include "learner/training/recipe.h"

#include <algorithm>

#include "learner/ppo/state.h"
#include "policy/controller/features.h"
#include "task/compile/networks.h"

namespace landfall::learner {

ppo::Shapes ShapesOf(const rollout::TaskSpec& task_spec) {
  const proto::Experiment& experiment = task_spec.experiment();
  return {
      .observations = task_spec.observation_size,
      .actor_inputs = policy::ObservationSize(task_spec.controller),
      .actor = task::DescribeActor(experiment, task_spec.controller),
      .critic = task::DescribeCritic(experiment, task_spec.controller, task_spec.observation_size),
      .observation_mirror = task_spec.observation_mirror,
      .action_mirror = task_spec.action_mirror,
      .images = task::ImagesOf(task_spec.controller),
      .input_clip = static_cast<float>(experiment.network().input_clip())};
}

ppo::Options OptionsOf(const proto::Experiment& experiment) {
  const proto::Ppo& ppo = experiment.ppo();
  return {.seed = static_cast<uint64_t>(experiment.seed()),
          .epochs = ppo.epochs(),
          .minibatches = ppo.minibatches(),
          .gamma = ppo.gamma(),
          .lambda = ppo.lambda(),
          .clip = ppo.clip(),
          .value_clip = ppo.value_clip(),
          .value_weight = ppo.value_weight(),
          .entropy_weight = ppo.entropy_weight(),
          .importance_cap = ppo.importance_cap(),
          .learning_rate = ppo.learning_rate(),
          .target_kl = ppo.target_kl(),
          .max_gradient_norm = ppo.max_gradient_norm(),
          .initial_std = experiment.network().initial_std(),
          .min_std = experiment.network().min_std(),
          .max_std = experiment.network().max_std(),
          .demonstration_weight = experiment.demonstrations().weight()};
}

ppo::Shapes TeachersShapes(const rollout::TaskSpec& task_spec) {
  ppo::Shapes shapes = ShapesOf(task_spec);
  shapes.actor =
      task::DescribeTeacher(task_spec.experiment(), task_spec.controller, shapes.observations);
  shapes.actor_inputs = shapes.observations;
  return shapes;
}

// The weights and their moments are held in several forms. Each thread has a gradient, and a tile
// of activations.
size_t NetworkBytes(const rollout::TaskSpec& task_spec, int threads) {
  int64_t parameters = ppo::Layout(ShapesOf(task_spec)).size();
  if (task_spec.experiment().teacher().samples() > 0)
    parameters = std::max(parameters, ppo::Layout(TeachersShapes(task_spec)).size());
  return parameters * (110 + 10 * threads);
}

}  // namespace landfall::learner

#include "learner/training/recipe.h"

#include "policy/controller/observer.h"
#include "task/compile/encoding.h"

namespace landfall::learner {

ppo::Shapes ShapesOf(const rollout::TaskSpec& task_spec) {
  const proto::Network& network = task_spec.experiment().network();
  return {.observations = task_spec.observation_size,
          .actor_inputs = policy::Observer(task_spec.controller).observation_size(),
          .actions = task_spec.action_size(),
          .actor_hidden = {network.actor().begin(), network.actor().end()},
          .critic_hidden = {network.critic().begin(), network.critic().end()},
          .recurrent_width = task::RecurrentWidth(task_spec.experiment()),
          .observation_mirror = task_spec.observation_mirror,
          .action_mirror = task_spec.action_mirror,
          .images = task::ImagesOf(task_spec.controller),
          .encoding = task::ActorsEncoding(network, task_spec.controller),
          .estimates = task_spec.experiment().teacher().latent()};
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
  const auto& widths = task_spec.experiment().teacher().network();
  shapes.encoding = task::TeachersEncoding(task_spec.experiment().teacher(), task_spec.controller,
                                           shapes.observations);
  shapes.actor_inputs = shapes.observations;
  shapes.actor_hidden.assign(widths.begin(), widths.end());
  shapes.recurrent_width = shapes.estimates = 0;
  return shapes;
}

}  // namespace landfall::learner

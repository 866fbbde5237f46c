#include "learner/training/recipe.h"

#include "policy/controller/observer.h"
#include "task/compile/encoding.h"

namespace landfall::learner {

ppo::Shapes ShapesOf(const rollout::Blueprint& blueprint) {
  const proto::Network& network = blueprint.experiment().network();
  return {.observations = blueprint.observation_size,
          .actor_inputs = policy::Observer(blueprint.controller).observation_size(),
          .actions = blueprint.action_size(),
          .actor_hidden = {network.actor().begin(), network.actor().end()},
          .critic_hidden = {network.critic().begin(), network.critic().end()},
          .recurrent_width = task::RecurrentWidth(blueprint.experiment()),
          .observation_mirror = blueprint.observation_mirror,
          .action_mirror = blueprint.action_mirror,
          .images = task::ImagesOf(blueprint.controller),
          .encoding = task::ActorsEncoding(network, blueprint.controller),
          .estimates = blueprint.experiment().teacher().latent()};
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

ppo::Shapes TeachersShapes(const rollout::Blueprint& blueprint) {
  ppo::Shapes shapes = ShapesOf(blueprint);
  const auto& widths = blueprint.experiment().teacher().network();
  shapes.encoding = task::TeachersEncoding(blueprint.experiment().teacher(), blueprint.controller,
                                           shapes.observations);
  shapes.actor_inputs = shapes.observations;
  shapes.actor_hidden.assign(widths.begin(), widths.end());
  shapes.recurrent_width = shapes.estimates = 0;
  return shapes;
}

}  // namespace landfall::learner

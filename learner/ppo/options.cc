#include "learner/ppo/options.h"

#include "policy/network/layers.h"

namespace landfall::ppo {

Shapes MlpShapes(int observations, int actor_inputs, int actions,
                 const std::vector<int>& actor_hidden, const std::vector<int>& critic_hidden,
                 policy::Activation activation) {
  const auto describe = [activation](const char* name, int inputs, const std::vector<int>& hidden,
                                     int outputs) {
    policy::graph::Builder builder;
    const policy::graph::Value input = builder.Read(policy::kNetworkInput, 0, inputs);
    builder.Write(policy::kNetworkOutput, 0, policy::Mlp(name, input, hidden, outputs, activation));
    return builder.Finish();
  };
  return {observations, actor_inputs, describe("actor", actor_inputs, actor_hidden, actions),
          describe("critic", observations, critic_hidden, 1)};
}

}  // namespace landfall::ppo

#include "learner/training/recipe.h"

#include <map>

#include "tests/learner/ppo/updates.h"
#include "tests/support/fixtures.h"

namespace landfall::learner {
namespace {

// The interpreter and LibTorch share nothing but the graph.
TEST(Recipe, TheLearnerAndTheWorkersComputeTheSameActor) {
  for (const Words& settings :
       {Words{kGo2Walk, "network={layer_norm: true, activation: silu}"},
        Words{"configs/go2_adapt.yaml", "network={layer_norm: true, activation: tanh}",
              "teacher.latent=4"},
        Words{"configs/panda_reach_rgb.yaml", "network={recurrent: gru, activation: relu}"}}) {
    const ppo::Shapes shapes = ShapesOf(
        rollout::TaskSpec::Of(TaskOf(settings[0], {settings.begin() + 1, settings.end()})));
    const ppo::Options options;
    ppo::State state = ppo::InitialState(shapes, options);
    Random random(1);
    for (float& value : state.parameters) value += static_cast<float>(0.05 * random.Normal());
    constexpr int kSteps = 3;
    std::vector<float> observations(size_t{kSteps} * shapes.observations);
    random.FillNormal(observations);
    std::vector<float> memory(shapes.recurrent_width());
    const std::vector outcomes(kSteps, StepOutcome::kContinued);
    const ppo::Batch batch{
        .steps = kSteps, .observations = observations, .outcomes = outcomes, .memories = memory};
    const std::vector<float> learners = ppo::OutputsOf(shapes, {}, state, batch).means;

    const policy::Network network(ppo::TrainedActor(shapes, state));
    std::vector<float> scratch(network.ScratchSize(1));
    std::vector<float> workers(learners.size());
    for (size_t step = 0; step < kSteps; ++step)
      network.Forward(std::span(observations).subspan(step * shapes.observations), 1, 0, scratch,
                      std::span(workers).subspan(step * shapes.actions()), memory);
    EXPECT_THAT(workers, testing::Pointwise(testing::FloatNear(1e-4), learners)) << settings[1];
  }
}

TEST(Recipe, LayerNormMakesAHiddenLayerBlindToItsScale) {
  const ppo::Shapes shapes = ShapesOf(rollout::TaskSpec::Of(TaskOf(
      kGo2Walk, {"network={layer_norm: true, actor: [2], activation: relu, symmetric: false}"})));
  for (const float scale : {1.0F, 30.0F}) {
    ppo::State state = ppo::InitialState(shapes, {});
    const std::map<std::string, std::vector<float>> values = {{"actor.0.bias", {5 * scale, scale}},
                                                              {"actor.0.norm.gain", {1, 0}},
                                                              {"actor.0.norm.shift", {0, 4}},
                                                              {"actor.1.weight", {1, 10}}};
    const ppo::Layout layout(shapes);
    for (const ppo::TensorPlace& place : layout.tensors) {
      if (values.contains(place.name))
        std::ranges::copy(values.at(place.name), place.In(state.parameters).begin());
    }
    const policy::Network network(ppo::TrainedActor(shapes, state));
    std::vector<float> scratch(network.ScratchSize(1));
    std::vector<float> action(12);
    network.Forward(std::vector<float>(network.input_size()), 1, 0, scratch, action);
    // The two units become 1 and -1, and then 2 and 3.
    EXPECT_NEAR(action[0], 32, 1e-3);
  }
}

}  // namespace
}  // namespace landfall::learner

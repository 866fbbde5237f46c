#include "learner/imitation/demonstration_rows.h"

#include "learner/training/recipe.h"
#include "tests/support/fixtures.h"

namespace landfall::learner {
namespace {

TEST(DemonstrationRows, ASequenceStartsWithTheMemoryOfItsEpisodeSoFar) {
  const auto task = TaskOf(kCartpole, {"network={recurrent: gru, recurrent_width: 4}"});
  const ppo::Shapes shapes = ShapesOf(rollout::TaskSpec::Of(task));
  const policy::Network actor(WithRandomWeights(shapes.actor, 1));
  const size_t inputs = shapes.actor_inputs;
  // Two episodes of 7 and 5 steps. Each step's action is its number.
  task::Demonstrations shown{.starts = {0, 7}};
  std::vector<std::vector<float>> memories;
  std::vector<float> memory(4);
  std::vector<float> scratch(actor.ScratchSize(1));
  std::vector<float> action(1);
  Random random(1);
  for (int step = 0; step < 12; ++step) {
    if (step == 7) std::ranges::fill(memory, 0);
    memories.push_back(memory);
    for (size_t i = 0; i < inputs; ++i)
      shown.observations.push_back(static_cast<float>(random.Normal()));
    shown.actions.push_back(static_cast<float>(step));
    shown.weights.push_back(static_cast<float>(step) / 2);
    actor.Forward(std::span(shown.observations).last(inputs), 1, actor.input_size(), scratch,
                  action, memory);
  }
  ppo::Batch batch{.steps = 3};
  AddDemonstrations(shown, shapes, &actor, 59, Random(2), batch);
  ASSERT_EQ(batch.actions.size(), 60);
  for (size_t row = 0; row < 60; ++row) {
    const auto step = static_cast<int>(batch.actions[row]);
    EXPECT_EQ(batch.shown_weights[row], shown.weights[step]);
    EXPECT_EQ(batch.shown_outcomes[row] == StepOutcome::kContinued, step != 6 && step != 11);
    if (row % 3 == 0) {
      EXPECT_THAT(std::span(batch.memories).subspan(row / 3 * 4, 4),
                  testing::ElementsAreArray(memories[step]));
    } else {
      EXPECT_EQ(step, (static_cast<int>(batch.actions[row - 1]) + 1) % 12);
    }
  }
}

}  // namespace
}  // namespace landfall::learner

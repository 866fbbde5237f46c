#include "learner/training/phases.h"

#include "tests/support/fixtures.h"

namespace landfall::learner {
namespace {

// The weight of the demonstrations in an update, for an experiment that states 0.5.
double DemonstrationWeight(int64_t cloning_updates, int64_t update) {
  proto::Experiment experiment;
  experiment.mutable_rollout()->set_envs(10);
  experiment.mutable_rollout()->set_steps(10);
  experiment.mutable_demonstrations()->add_logs("logs");
  experiment.mutable_demonstrations()->set_cloning_samples(100 * cloning_updates);
  ppo::Options options{.demonstration_weight = 0.5};
  ppo::State state;
  PhaseOfUpdate(experiment, update)->Prepare(update, options, state);
  return options.demonstration_weight;
}

TEST(Phases, AfterCloningTheDemonstrationsBeginHeavyAndFallToTheirStatedWeight) {
  EXPECT_DOUBLE_EQ(DemonstrationWeight(4, 4), 10);
  EXPECT_DOUBLE_EQ(DemonstrationWeight(4, 24), 5.25);
  EXPECT_DOUBLE_EQ(DemonstrationWeight(4, 44), 0.5);
  EXPECT_DOUBLE_EQ(DemonstrationWeight(4, 1000), 0.5);
}

TEST(Phases, WithoutCloningTheDemonstrationsHaveTheirStatedWeight) {
  EXPECT_DOUBLE_EQ(DemonstrationWeight(0, 0), 0.5);
}

}  // namespace
}  // namespace landfall::learner

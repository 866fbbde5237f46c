#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/store/run_folder.h"
#include "task/rollout/checkpoint_migration.h"
#include "task/rollout/state_migration.h"
#include "task/rollout/training_runner.h"
#include "tests/support/still.h"

namespace landfall::rollout {
namespace {

using testing::ElementsAre;

constexpr const char* kStoredRun = "tests/data/releases/0.1/runs/legs";

const proto::Parameter& CriticsFirstLayer(const proto::Checkpoint& checkpoint) {
  return *std::ranges::find(checkpoint.learner().parameters(), "critic.0.weight",
                            &proto::Parameter::name);
}

TEST(Migration, DrawsHasOneValueForEachRandomizerThoughBacklashCompilesTheModelTwice) {
  EXPECT_EQ(TaskOf(kGo2Walk, {"randomizers.backlash_rad.range=0.01"})->observation_size(),
            TaskOf(kGo2Walk)->observation_size() + 1);
}

TEST(Migration, ACheckpointLosesOnlyTheSurplusInputsOfDraws) {
  const TaskSpec task_spec = TaskSpec::Of(TaskOf(absl::StrCat(kStoredRun, "/experiment.yaml")));
  const proto::Checkpoint stored = store::RunFolder(kStoredRun).ReadCheckpoint().value();
  proto::Checkpoint migrated = stored;
  MigrateCheckpoint(task_spec, migrated);
  const int surplus = task_spec.experiment().randomizers_size();
  const int size = task_spec.observation_size;
  ASSERT_EQ(stored.learner().normalizer().mean_size(), size + surplus);
  ASSERT_EQ(migrated.learner().normalizer().mean_size(), size);
  const proto::Parameter& before = CriticsFirstLayer(stored);
  const proto::Parameter& after = CriticsFirstLayer(migrated);
  ASSERT_EQ(after.shape(1), before.shape(1) - surplus);
  ASSERT_EQ(task_spec.draws_ends.size(), 1);
  // Counted from the end, since a critic leaves out the pixels at the start.
  const auto width = static_cast<int>(after.shape(1));
  for (int input = size - width; input < size; ++input) {
    const int old_input = input < task_spec.draws_ends[0] ? input : input + surplus;
    EXPECT_EQ(migrated.learner().normalizer().mean(input),
              stored.learner().normalizer().mean(old_input));
    for (int row = 0; row < after.shape(0); ++row) {
      const int now = (row + 1) * width + input - size;
      const int then = (row + 1) * (width + surplus) + old_input - size - surplus;
      EXPECT_EQ(after.values(now), before.values(then));
      EXPECT_EQ(after.second_moment(now), before.second_moment(then));
    }
  }
  EXPECT_EQ(migrated.learner().parameters(0).SerializeAsString(),
            stored.learner().parameters(0).SerializeAsString());
}

TEST(Migration, AStoredStateKeepsItsDrawnModel) {
  const store::RunFolder run("tests/data/releases/0.1/queue/experiments/1/run");
  const auto task = TaskOf(run.experiment_file());
  const TaskSpec task_spec = TaskSpec::Of(task);
  const std::string stored = run.ReadDivergence()->unit().states();
  const std::string migrated = MigrateStates(task, task_spec, stored, 2).value_or("");
  const size_t state_bytes = task::Environment(task).state_bytes();
  ASSERT_EQ(migrated.size(), 2 * state_bytes);
  // The first episode of an environment draws the same model today as it did then.
  TrainingRunner runner(task);
  ASSERT_THAT(runner.Run(RandomActor(*task), {}), IsOk());
  const std::string today(reinterpret_cast<const char*>(runner.whole_states().data()),
                          2 * state_bytes);
  sim::StateLayout layout;
  const sim::SimulationSlots slots(task->world, layout);
  const auto patch_of = [&](std::string states) {
    const std::span<const double> patch =
        slots.patch(std::as_writable_bytes(std::span(states)).last(state_bytes));
    return std::vector<double>(patch.begin(), patch.end());
  };
  EXPECT_THAT(patch_of(migrated), testing::Pointwise(testing::DoubleNear(1e-12), patch_of(today)));
}

TEST(Migration, AStoredExperimentKeepsItsLimpJointsAndItsWheelsAngles) {
  const TempFolder temp;
  temp.Write("robot.xml", Contents(ModelCase("wheels/robot.xml")));
  const std::string text = R"(
robot: {model: robot.xml, joints: ["*_hip", FL_wheel], kp: 20, kd: 0.5}
control: {velocity_joints: [FL_wheel]}
observations: {actor: {joint_pos: {}}}
rewards: {alive: {weight: 1}}
)";
  const auto written_today = TaskOf(temp.Write("experiment.yaml", text));
  EXPECT_EQ(written_today->world.robot.roles.held.size(), 7);
  EXPECT_EQ(written_today->observation_size(), 4);

  std::filesystem::create_directory(temp / "checkpoints");
  const auto stored = TaskOf(temp / "experiment.yaml");
  EXPECT_THAT(stored->world.robot.JointNames().names(),
              ElementsAre("FL_hip", "FR_hip", "RL_hip", "RR_hip", "FL_wheel"));
  EXPECT_EQ(stored->observation_size(), 5);
}

}  // namespace
}  // namespace landfall::rollout

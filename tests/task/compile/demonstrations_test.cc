#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/base/random.h"
#include "task/rollout/load.h"
#include "tests/support/fixtures.h"

namespace landfall::task {
namespace {

using testing::FloatNear;
using testing::Pointwise;

// Of a robot that stands in its default pose while its controller takes small random actions.
struct Recording {
  explicit Recording(const std::string& experiment) {
    policy::Controller controller(TaskOf(experiment)->actor.spec);
    const policy::ControllerSpec& spec = controller.spec();
    std::vector<float> inputs;
    for (const policy::InputSpec& input : spec.inputs) {
      for (int i = 0; i < input.size; ++i) {
        absl::StrAppend(&log, ",", input.name, ".", spec.ElementName(input, i));
        inputs.push_back(input.name == "joint_pos" ? spec.joints[i].default_position : 0.5F);
      }
    }
    for (const policy::JointSpec& joint : spec.joints)
      absl::StrAppend(&log, ",target.", joint.name);
    std::vector<float> memory(controller.memory_size());
    std::vector<float> observation(controller.observation_size());
    std::vector<float> action(controller.action_size());
    std::vector<float> targets(controller.target_size());
    Random random(1);
    for (int step = 0; step < 20; ++step) {
      controller.Observe(inputs, memory, observation);
      for (float& value : action) value = static_cast<float>(random.Uniform(-0.1, 0.1));
      truth.observations.insert(truth.observations.end(), observation.begin(), observation.end());
      truth.actions.insert(truth.actions.end(), action.begin(), action.end());
      controller.Act(action, memory, targets);
      absl::StrAppend(&log, "\n", step * spec.period_s);
      for (const std::vector<float>* values : {&inputs, &targets}) {
        for (const float value : *values) absl::StrAppendFormat(&log, ",%.9g", value);
      }
    }
  }

  std::string log = "time_s";
  Demonstrations truth;
};

absl::StatusOr<Demonstrations> Read(const std::string& experiment, const std::string& log,
                                    Words settings = {}) {
  const TempFolder folder;
  settings.push_back("demonstrations.logs=" + folder.Write("trial.csv", log));
  const auto task = rollout::LoadTask(experiment, settings);
  if (!task.ok()) return task.status();
  return (*task)->demonstrations;
}

TEST(Demonstrations, TheActionsAreFoundAgainFromTheTargetsOfJointsOrOfATool) {
  for (const char* experiment : {kGo2Walk, "configs/panda_lift.yaml"}) {
    const Recording recording(experiment);
    const Demonstrations read = Read(experiment, recording.log).value();
    EXPECT_THAT(read.actions, Pointwise(FloatNear(0.01), recording.truth.actions)) << experiment;
    EXPECT_THAT(read.observations, Pointwise(FloatNear(0.01), recording.truth.observations))
        << experiment;
  }
}

TEST(Demonstrations, ALogAsASpreadsheetSavesItGivesTheSame) {
  const std::string log = Recording(kGo2Walk).log;
  const std::string saved =
      "\xEF\xBB\xBFMonday\r\n\r\n" +
      absl::StrReplaceAll(absl::AsciiStrToUpper(log), {{",", ";"}, {"\n", "\r\n"}});
  EXPECT_EQ(Read(kGo2Walk, saved).value().actions, Read(kGo2Walk, log).value().actions);
}

TEST(Demonstrations, AFolderGivesItsLogsWhateverTheirNames) {
  const TempFolder folder;
  for (const char* name : {"07:00.csv", "07.CSV", "a.csv.1", "a.csv.bak", "a.csv.json"})
    folder.Write(std::string("logs/") + name, Recording(kGo2Walk).log);
  EXPECT_EQ(
      TaskOf(kGo2Walk, {"demonstrations.logs=" + folder / "logs"})->demonstrations.actions.size(),
      3 * 20 * 12);
}

TEST(Demonstrations, ALogThatCannotBeUsedIsRefusedWithItsCause) {
  const std::string log = Recording(kGo2Walk).log;
  const auto with = [&log](const char* from, const char* to) {
    return Read(kGo2Walk, absl::StrReplaceAll(log, {{from, to}}));
  };
  EXPECT_THAT(with("command.1", "other"), FailsWith("trial.csv:1", "command.1"));
  EXPECT_THAT(with("\n0.04,", "\n0.01,"), FailsWith("trial.csv:4", "does not rise"));
  EXPECT_THAT(with("\n0.04,", "\nsoon,"), FailsWith("trial.csv:4", "soon"));
  EXPECT_THAT(with("command.1", "command.0"), FailsWith("two columns", "command.0"));
  EXPECT_THAT(Read(kGo2Walk, log.substr(0, log.rfind(',')) + ",-86"),
              FailsWith("trial.csv:21", "-86", "radians"));
  EXPECT_THAT(with("\n0.38,", "\n9,"), IsOk()) << "one pause";
  EXPECT_THAT(Read(kGo2Walk, log, {"control.rate_hz=100"}), FailsWith("a row every", "0.01 s"));
}

TEST(Demonstrations, CorrectionsWeighMostAndTheSecondBeforeThemNothing) {
  const std::vector<std::string> lines = absl::StrSplit(Recording(kGo2Walk).log, '\n');
  std::string log = lines[0] + ",corrected\n";
  // At 8 Hz, the operator acts in the steps 14 to 16.
  for (int step = 0; step < 20; ++step)
    absl::StrAppend(&log, 0.125 * step, lines[step + 1].substr(lines[step + 1].find(',')), ",",
                    step >= 14 && step <= 16, "\n");
  std::vector<float> weights = {0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0, 0,    0,    0,
                                0,    0,    0,    0,    1,    1,    1, 0.25, 0.25, 0.25};
  const Demonstrations read =
      Read(kGo2Walk, log, {"control.rate_hz=8", "demonstrations.own_step_weight=0.25"}).value();
  const float mean = std::reduce(weights.begin(), weights.end()) / 20;
  for (float& weight : weights) weight /= mean;
  EXPECT_THAT(read.weights, Pointwise(FloatNear(1e-5), weights));
}

TEST(Demonstrations, AListMayHaveLogsOfOneName) {
  const TempFolder folder;
  const std::string log = Recording(kGo2Walk).log;
  const auto task =
      TaskOf(kGo2Walk, {absl::StrCat("demonstrations.logs=[", folder.Write("a/t.csv", log), ", ",
                                     folder.Write("b/t.csv", log), "]")});
  EXPECT_THAT(task->demonstrations.starts, testing::ElementsAre(0, 20));
}

}  // namespace
}  // namespace landfall::task

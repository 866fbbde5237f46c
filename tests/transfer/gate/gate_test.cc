#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "policy/file/policy_file.h"
#include "task/rollout/evaluation_runner.h"
#include "tests/support/rig.h"
#include "transfer/export/export.h"
#include "transfer/gate/checks.h"
#include "transfer/gate/gate.h"

namespace landfall::transfer {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// A block that rests on the floor whatever the policy does, with a wheel in it.
class GateTest : public testing::Test {
 protected:
  proto::GateReport Gate(const Words& trained = {}, const Words& tested = {}) {
    Words settings = {"robot.armature_kg_m2=0.1",
                      "physics.timestep_ms=2",
                      "control.action_scale=0.5",
                      "episode.length_s=0.4",
                      "randomizers={mass_scale: {range: [0.9, 1.1]}, latency_ms: {range: [0, 5]}}",
                      "gate={episodes: 20, draws: 20, episodes_per_draw: 2, bullet_episodes: 20}",
                      "gate={max_harm_rate: 1, max_zero_action_success_rate: 1}",
                      "gate.sweep_episodes=0"};
    settings.insert(settings.end(), trained.begin(), trained.end());
    WriteRandomRun(*Rig::Load(Rig::Block(), settings).value(), temp_ / "run");
    Trials trials;
    return RunGate({.run = temp_ / "run", .overrides = tested}, "", trials).value();
  }

  // The checks that did not pass.
  Words Failures(const Words& trained, const Words& tested = {}) {
    std::filesystem::remove_all(temp_ / "run");
    const proto::GateReport report = Gate(trained, tested);
    Words names;
    for (const proto::GateCheck& check : report.checks()) {
      if (!check.passed()) names.push_back(check.name() + (check.skipped() ? " skipped" : ""));
    }
    EXPECT_EQ(report.passed(), names.empty());
    return names;
  }

  proto::ExportReport Exported() {
    return Export({.run = temp_ / "run"}, temp_ / "export").value();
  }

  TempFolder temp_;
};

std::string SucceedsIf(const std::string& value, double below) {
  return absl::StrCat("success={ok: {type: expression, value: '", value, "', below: ", below, "}}");
}

TEST_F(GateTest, PassesASoundPolicyAndSaysWhatWasMadeEasier) {
  const proto::GateReport report = Gate({"audit.force_multiple=6", "gate.min_success_rate=0.9"});
  EXPECT_TRUE(report.passed()) << report.DebugString();
  EXPECT_EQ(report.total_episodes(), 20 + 40 + 20 + 20 + 20);
  EXPECT_THAT(report.loosened(), testing::AllOf(Contains("audit.force_multiple: 6, not 5"),
                                                Contains("gate.episodes: 20, not 500"),
                                                testing::Not(Contains(HasSubstr("min_success")))));
  EXPECT_THAT(report.not_randomized(),
              testing::AllOf(Contains("contact friction"), testing::Not(Contains("masses"))));
}

TEST_F(GateTest, EachCheckFailsForItsOwnCause) {
  EXPECT_THAT(Failures({SucceedsIf("draws[0]", 1.02)}), testing::IsSupersetOf({"success", "tail"}));
  EXPECT_THAT(Failures({SucceedsIf("draws[0]", 1.08),
                        "gate={episodes: 100, draws: 100, bullet_episodes: 40}"}),
              ElementsAre("tail"));
  EXPECT_THAT(Failures({SucceedsIf("abs(draws[0] - 1)", 0.1),
                        "gate={episodes: 200, max_widened_loss: 0.1}"}),
              ElementsAre("widened"));
  // Only MuJoCo's contacts give.
  const std::string soft = "randomizers.contact_time_ms.range=200";
  EXPECT_THAT(Failures({soft}), ElementsAre("penetration"));
  EXPECT_THAT(Failures({soft, SucceedsIf("-penetration_m", -0.002)}),
              ElementsAre("bullet", "penetration"));
  EXPECT_THAT(Failures({"robot.rated_payload_kg=0.3"}), ElementsAre("force"));
  EXPECT_THAT(Failures({"robot.continuous_rating=0.001"}), ElementsAre("rms_torque"));
  EXPECT_THAT(Failures({"signals.hum={measurable: true, value: 0}", "sensors.hum.gaussian=3",
                        "observations.actor={joint_pos: null, hum: {}}", "control.action_scale=30",
                        "robot.continuous_rating=10", "gate.max_peak_torque_share=1"}),
              ElementsAre("chatter"));
  EXPECT_THAT(Failures({"robot={torque_limit: 0.001, continuous_rating: 10}"}),
              ElementsAre("peak_torque"));
}

TEST_F(GateTest, NeitherASkippedCheckNorAnIdealWorldPasses) {
  EXPECT_THAT(Failures({"gate={draws: 0, bullet_episodes: 0}"}),
              ElementsAre("tail skipped", "bullet skipped"));
  EXPECT_THAT(Failures({"randomizers.mass_scale.range=1.1"}), ElementsAre("randomization"));
  EXPECT_THAT(Failures({}, {"randomizers.latency_ms=null"}), ElementsAre("latency"));
  EXPECT_THAT(Failures({"randomizers.latency_ms=null"}, {"randomizers.latency_ms.range=5"}),
              ElementsAre("latency"));
}

TEST_F(GateTest, AnExportCarriesTheVerdictOnItsOwnWeights) {
  Gate({}, {"audit.force_multiple=0.1"});
  EXPECT_EQ(Exported().verdict(), "failed");
  EXPECT_THAT(Exported().warnings(), Contains(HasSubstr("`force`")));
  EXPECT_THAT(Gate({}, {"randomizers.mass_scale.range=[1, 1.05]", "seed=3"}).overrides(),
              ElementsAre("randomizers.mass_scale.range=[1, 1.05]"));
  Gate();
  EXPECT_EQ(Exported().verdict(), "passed with changes");
  EXPECT_EQ(nlohmann::json::parse(Contents(temp_ / "export/policy.json"))["gate"]["passed"], false);
  std::filesystem::rename(temp_ / "run/verdicts/abc.json", temp_ / "run/verdicts/def.json");
  EXPECT_THAT(Exported().warnings(), ElementsAre(HasSubstr("has not judged")));
}

TEST(Export, RefusesPrivilegedInputsAndAFolderOfOtherFiles) {
  const TempFolder temp;
  WriteRandomRun(*TaskOf(kGo2Walk, {"observations.actor.base_lin_vel={}"}), temp / "cheat");
  EXPECT_THAT(Export({.run = temp / "cheat"}, temp / "out"),
              FailsWith("'base_lin_vel'", "observations.critic", "measurable"));
  EXPECT_FALSE(std::filesystem::exists(temp / "out"));
  WriteRandomRun(*TaskOf(kCartpole), temp / "run");
  EXPECT_THAT(Export({.run = temp / "run"}, temp / "cheat"), testing::Not(IsOk()));
}

// The policy answers its last action with the opposite, so the torque is 6, 0, 6, 0 N m.
TEST(EffortAudit, GivesTheRmsTheAlternatingPartAndTheTimeAtTheLimit) {
  const auto task =
      Rig::Load(Rig::Wheel(), {"observations.actor={joint_pos: null, last_action: {}}",
                               "episode.length_s=1", "robot.torque_limit=6"})
          .value();
  policy::Policy policy = RandomPolicy(*task);
  policy.actor = LinearNetwork({-1}, {6});
  proto::PolicyVersion version = RandomVersion(*task);
  version.set_policy(policy::EncodePolicy(policy));
  proto::EvaluationUnit unit;
  unit.set_episodes(1);
  const proto::EffortAudit effort = rollout::EvaluationRunner(task)
                                        .Run(rollout::Actor::Create(*task, version).value(), unit)
                                        ->front()
                                        .effort();
  EXPECT_NEAR(effort.rms(0), std::sqrt(18), 1e-9);
  EXPECT_NEAR(effort.chatter(0), 3, 1e-9);
  EXPECT_NEAR(effort.peak_share(0), 0.5, 1e-9);
}

TEST_F(GateTest, SaysThatBulletDidNotJudgeSoftObjects) {
  const proto::GateReport report =
      Gate({"scene.objects=[{name: wire, shape: cable, size_m: [0.01, 0.1], segments: 3, mass_kg: "
            "0.01, position_m: [1, 0, 0.005]}]"});
  const proto::GateCheck& check =
      *std::ranges::find(report.checks(), "bullet", &proto::GateCheck::name);
  EXPECT_TRUE(check.skipped());
  EXPECT_THAT(check.message(), HasSubstr("Bullet did not judge"));
  EXPECT_THAT(report.warnings(), Contains(HasSubstr("Bullet did not judge")));
  EXPECT_TRUE(report.passed());
}

TEST_F(GateTest, HarmOnAZeroCommandFails) {
  const Words task = {"commands={velocity: {vx_m_s: [0.5, 1]}}", "gate.max_harm_rate=0.5",
                      "terminations={fell: {type: expression, value: 'norm(command) == 0'}}"};
  EXPECT_THAT(Failures(task), ElementsAre("standing"));
}

TEST_F(GateTest, TooFewEpisodesAreNoFailureOnRecord) {
  EXPECT_THAT(Failures({"gate.max_harm_rate=0.02"}), ElementsAre("harm skipped"));
  EXPECT_THAT(Gate({"gate.max_harm_rate=0.02"}).failures(), testing::IsEmpty());
}

TEST_F(GateTest, AGuessedTorqueLimitCountsAsAnEasierLimitUntilItIsConfirmed) {
  const Words guessed = {"robot.limits_are_guessed=true"};
  const auto names_the_guess = testing::Contains(HasSubstr("the joints' limits are guesses"));
  EXPECT_THAT(Gate(guessed).loosened(), names_the_guess);
  const proto::GateReport confirmed = Gate(guessed, {"robot.limits_are_guessed=false"});
  EXPECT_THAT(confirmed.loosened(), testing::Not(names_the_guess));
  EXPECT_THAT(confirmed.overrides(), testing::IsEmpty());
}

}  // namespace
}  // namespace landfall::transfer

// What the gate must not pass, through the programs.
#include <nlohmann/json.hpp>

#include "absl/strings/str_replace.h"
#include "tests/support/cluster.h"
#include "tests/support/rig.h"

namespace landfall {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// A link that swings level about its hinge, with a post and a part of its own base to swing into.
constexpr const char* kArm = R"(<mujoco><worldbody><body name="stand" pos="0 0 1">
  <geom name="stand" size="0.02" mass="1"/>
  <body name="link"><joint name="spin" armature="0.1"/><site name="tip" pos="0.5 0 0"/>
    <geom name="link" type="capsule" size="0.02" fromto="0.1 0 0 0.5 0 0" mass="1"/></body>
  </body></worldbody></mujoco>)";

constexpr const char* kPost =
    "scene.objects=[{name: post, size_m: [0.1, 0.1, 0.1], position_m: [0.4, 0.2, 1]}]";

class VerdictTest : public testing::Test {
 protected:
  // Its policy's torque is not zero, which is all that success asks for.
  void WriteRun(const Words& settings = {}, const std::string& model = kArm) {
    const Words usual = {
        "robot={tool: tip, continuous_rating: 10}",
        "physics.timestep_ms=5",
        "episode.length_s=0.2",
        "success.acts={type: expression, value: 'largest(abs(action)) == 0', below: 0.5}",
        "randomizers={mass_scale: {range: [0.9, 1.1]}, latency_ms: {range: [0, 5]}}",
        "gate={draws: 100, episodes_per_draw: 10, sweep_episodes: 0}"};
    std::filesystem::remove_all(run_);
    WriteRandomRun(*Rig::Load(model, usual + settings).value(), run_);
  }

  json Gate(const Words& flags = {}) {
    Program gate(Words{"landfall", "gate", run_, "--json", "--threads", "1"} + flags);
    const int status = gate.Wait();
    json report = json::parse(gate.output());
    EXPECT_EQ(status, report.value("passed", false) ? 0 : 1) << gate.errors();
    for (const json& check : report["checks"]) checks_[check["name"]] = check;
    return report;
  }

  Words Failures(const Words& flags = {}) {
    Words names;
    const json report = Gate(flags);
    for (const json& check : report["checks"]) {
      if (!check["passed"]) names.push_back(check["name"]);
    }
    return names;
  }

  std::string ExportedVerdict(const Words& flags = {}) {
    Program program(Words{"landfall", "export", run_, "--out", temp_ / "export", "--json"} + flags);
    EXPECT_EQ(program.Wait(), 0) << program.errors();
    return json::parse(program.output()).value("verdict", "");
  }

  TempFolder temp_;
  const std::string run_ = temp_ / "run";
  std::map<std::string, json> checks_;
};

TEST_F(VerdictTest, ASoundPolicyPassesAndPowersADriverUnlessItsLimitsAreLoosened) {
  WriteRun();
  EXPECT_THAT(Failures(), testing::IsEmpty());
  EXPECT_EQ(ExportedVerdict(Set({"safety.late_periods=2"})), "passed");
  const Words drive = {"landfall-drive", temp_ / "export", "--robot", "faulty",
                       "--option",       "clock=lockstep", "--log",   temp_ / "log.csv"};
  EXPECT_EQ(Program(drive).Wait(), 0);
  for (const char* limit :
       {"safety.late_periods=30", "safety.workspace_low_m=[-9, -9, -9]", "safety.soft_start_s=0"})
    EXPECT_EQ(ExportedVerdict(Set({limit})), "passed with changes") << limit;
  EXPECT_EQ(Program(drive).Wait(), 2);

  // Nor does an edit of the run after the gate get past it.
  const std::string edited = absl::StrReplaceAll(Contents(run_ + "/experiment.yaml"),
                                                 {{"late_periods: 3", "late_periods: 30"}});
  temp_.Write("run/experiment.yaml", edited);
  EXPECT_EQ(ExportedVerdict(), "passed with changes");
}

TEST_F(VerdictTest, AWeakerGateReplacesAPassOnlyIfItFailsACheck) {
  WriteRun();
  Gate();
  const std::string page = Contents(run_ + "/gate.html");
  EXPECT_THAT(Failures(Set({"gate.episodes=20"})), testing::ElementsAre("harm"));
  EXPECT_THAT(Gate(Set({"randomizers.mass_scale.range=[1, 1.1]"})).value("report", ""),
              testing::EndsWith("gate_with_changes.html"));
  EXPECT_EQ(ExportedVerdict(), "passed");
  EXPECT_TRUE(Contents(run_ + "/gate.html") == page);
  EXPECT_THAT(Failures(Set({"randomizers.latency_ms=null"})), testing::ElementsAre("latency"));
  EXPECT_EQ(ExportedVerdict(), "failed");
}

TEST_F(VerdictTest, AnEditOfTheRunIsAChangeButOtherLineEndsAreNot) {
  WriteRun();
  const std::string trained = Contents(run_ + "/experiment.yaml");
  temp_.Write("run/experiment.yaml", absl::StrReplaceAll(trained, {{"[0.9, 1.1]", "[0.5, 0.6]"}}));
  EXPECT_THAT(Failures(), testing::IsEmpty());
  EXPECT_EQ(ExportedVerdict(), "passed with changes");
  temp_.Write("run/experiment.yaml", absl::StrReplaceAll(trained, {{"\n", "\r\n"}}));
  Gate();
  EXPECT_EQ(ExportedVerdict(), "passed");

  // A script that rewrites the file drops its comments.
  temp_.Write("run/experiment.yaml", trained.substr(trained.find("name: ")));
  EXPECT_EQ(ExportedVerdict(), "passed with changes");
  temp_.Write("run/experiment.yaml", trained);
  const std::filesystem::path model = *std::filesystem::directory_iterator(run_ + "/model");
  temp_.Write("run/model" / model.filename(),
              absl::StrReplaceAll(Contents(model), {{R"(mass="1")", R"(mass="2")"}}));
  EXPECT_EQ(ExportedVerdict(), "passed with changes");
}

TEST_F(VerdictTest, ARatingMayBeStatedAfterTrainingButNotRaised) {
  const Words rated = Set({"robot.continuous_rating=20"});
  WriteRun();
  Gate(rated);
  EXPECT_EQ(ExportedVerdict(), "passed with changes");
  WriteRun({"robot.continuous_rating=null"});
  EXPECT_THAT(Gate(rated)["warnings"].dump(), HasSubstr("robot.continuous_rating=20"));
  EXPECT_EQ(ExportedVerdict(), "passed");
}

TEST_F(VerdictTest, FewerEpisodesClearNoFailure) {
  WriteRun();
  const Words more = Set({"gate.episodes=600"});
  EXPECT_THAT(Failures(more + Set({"gate.max_rms_torque=1e-9"})),
              testing::ElementsAre("rms_torque"));
  EXPECT_THAT(Failures(), testing::ElementsAre("other_seeds"));
  EXPECT_THAT(Failures(more), testing::IsEmpty());
}

TEST_F(VerdictTest, TakingTheTiltLimitAwayChangesTheVerdict) {
  WriteRun({"robot={tool: null, armature_kg_m2: 0.1}", "physics.timestep_ms=2"}, Rig::Block());
  EXPECT_THAT(Failures(), testing::IsEmpty());
  EXPECT_EQ(ExportedVerdict(Set({"safety.max_tilt_deg=180"})), "passed with changes");
}

TEST_F(VerdictTest, ACrashInOneEpisodeOfTwentyIsHarm) {
  // The heaviest twentieth of the robots.
  const std::string crash = "terminations.crash={type: expression, value: 'draws[0] > 1.09'}";
  WriteRun({crash, "gate.min_tail_success_rate=0"});
  EXPECT_THAT(Failures(), testing::ElementsAre("harm"));
  EXPECT_THAT(checks_["harm"].dump(), HasSubstr("by terminations.crash"));
  EXPECT_THAT(Failures(Set({"terminations.crash.harmless=true"})), testing::IsEmpty());
}

TEST_F(VerdictTest, HarmIsJudgedAtTheUpperEndOfItsInterval) {
  WriteRun();
  EXPECT_THAT(Failures(Set({"gate.episodes=100"})), testing::ElementsAre("harm"));
  // Wilson's bound for none of n is z^2 / (n + z^2).
  EXPECT_NEAR(checks_["harm"].value("value", 0.0), 3.8415 / 103.8415, 1e-5);
}

TEST_F(VerdictTest, TheForceThatEndsAnArmsEpisodeIsAudited) {
  // A third of the episodes start inside the post.
  WriteRun({kPost, "events.reset_joints.offset_rad=0.6", "robot.rated_payload_kg=0.1",
            "terminations.hit={type: expression, value: collided}"});
  EXPECT_THAT(Failures(), testing::IsSupersetOf({"force", "harm"}));
}

TEST_F(VerdictTest, ASelfCollisionIsAudited) {
  const std::string folded = R"(<mujoco><worldbody><body name="stand" pos="0 0 1">
    <geom size="0.02" mass="1"/>
    <body><geom name="cable_box" size="0.05" pos="0.4 0.065 0" mass="1"/><joint name="idle" range="0 1e-6"/></body>
    <body name="link"><joint name="spin" armature="0.1"/><site name="tip" pos="0.5 0 0"/>
      <geom type="capsule" size="0.02" fromto="0.1 0 0 0.5 0 0" mass="1"/></body>
    </body></worldbody></mujoco>)";
  WriteRun({"robot={joints: spin, rated_payload_kg: 0.01}"}, folded);
  EXPECT_THAT(Failures(), testing::IsSupersetOf({"force", "harm"}));
}

TEST_F(VerdictTest, ASafetyStopIsAFailureHereAndOnTheFleet) {
  // The tip starts outside this box in half of the episodes.
  WriteRun({"events.reset_joints.offset_rad=0.5", "safety.workspace_high_m=[1, 0, 2]"});
  const json report = Gate();
  EXPECT_GT(report["evaluation"]["failures"].value("safety.workspace", 0), 200);
  EXPECT_THAT(checks_["harm"].dump(), HasSubstr("the tool is at y"));
  EXPECT_EQ(checks_["success"]["passed"], false);

  Cluster cluster;
  const auto worker = cluster.StartWorker();
  Program fleet(
      cluster.Command({"eval", run_, "--safety-layer", "--episodes", "500", "--draws", "0"}));
  ASSERT_EQ(fleet.Wait(), 0) << fleet.errors();
  EXPECT_EQ(json::parse(fleet.output())["failures"], report["evaluation"]["failures"]);
}

TEST_F(VerdictTest, ASuccessTestThatZeroActionsMeetFailsAndCheckSaysSo) {
  WriteRun({"success=null"});
  EXPECT_THAT(Failures(), testing::ElementsAre("zero_action"));
  Program check({"landfall", "check", kGo2Walk, "--set", "success=null", "--json"});
  check.Wait();
  EXPECT_THAT(check.output(), HasSubstr("zero actions succeed"));
}

TEST_F(VerdictTest, AComparisonOfAFewSuccessesIsNoPass) {
  WriteRun({"success.light={type: expression, value: 'draws[0]', below: 0.904}"});
  EXPECT_THAT(Failures(), testing::IsSupersetOf({"widened", "bullet"}));
}

TEST_F(VerdictTest, LightingAndTexturesAreNotPhysics) {
  WriteRun(
      {"randomizers={mass_scale: null, lighting: {range: [0, 1]}, texture: {range: [0, 6], geoms: "
       "link}}",
       "signals.eye={type: colour_camera, mount: link, width: 8, height: 8}",
       "observations.actor.eye={}", "gate={episodes: 20, draws: 0, bullet_episodes: 0}"});
  EXPECT_THAT(Failures(), testing::Contains("randomization"));
}

TEST_F(VerdictTest, ItSaysFirstThatTrainingNeverReachedTheStage) {
  WriteRun({"curriculum.stages=[{}, {ranges: {mass_scale: [0.8, 1.2]}}]"});
  Program gate({"landfall", "gate", run_});
  gate.Wait();
  EXPECT_THAT(gate.output(), testing::StartsWith("warning: Training never reached the stage"));
  EXPECT_THAT(Contents(run_ + "/gate.html"), HasSubstr("these weights are from stage 0"));
}

TEST_F(VerdictTest, AFailureIsNotErasedByAnotherSeed) {
  // About 80% succeed, so the verdict is a matter of the seed.
  WriteRun({"success.light={type: expression, value: 'draws[0]', below: 1.06}",
            "gate={min_tail_success_rate: 0, draws: 1}"});
  std::map<bool, std::string> seeds;
  for (int seed = 0; seed < 20 && seeds.size() < 2; ++seed) {
    std::filesystem::remove_all(run_ + "/verdicts");
    seeds[Gate({"--seed", std::to_string(seed)})["passed"]] = std::to_string(seed);
  }
  ASSERT_EQ(seeds.size(), 2);
  Gate({"--seed", seeds[false]});
  // Nor by way of an easier gate.
  Gate(Words{"--seed", seeds[false]} + Set({"gate.min_success_rate=0.1"}));
  EXPECT_THAT(Failures({"--seed", seeds[true]}), testing::ElementsAre("other_seeds"));
  EXPECT_EQ(ExportedVerdict(), "failed");
}

}  // namespace
}  // namespace landfall

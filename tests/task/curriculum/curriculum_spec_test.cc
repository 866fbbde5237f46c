#include "task/curriculum/curriculum_spec.h"

#include <map>

#include "task/environment/environment.h"
#include "task/rollout/load.h"
#include "tests/support/fixtures.h"

namespace landfall::task {
namespace {

// The Go2's observation has the command at 6, and ends with the five draws.
class Episodes {
 public:
  explicit Episodes(const Words& overrides)
      : environment_(TaskOf(kGo2Walk, overrides)), state_(environment_.state_bytes()) {}

  [[nodiscard]] const Task& task() const { return environment_.task(); }

  std::span<const float> Start(const proto::Conditions& conditions, int seed = 1) {
    environment_.Reset(state_, {.random = Random(seed), .step_limit = 500}, conditions);
    return environment_.Observation(state_);
  }

  proto::EpisodeRecord After(int steps) {
    for (int i = 0; i < steps; ++i) environment_.Step(state_, std::vector<float>(12));
    proto::EpisodeRecord record;
    environment_.Record(state_, record);
    return record;
  }

 private:
  Environment environment_;
  std::vector<std::byte> state_;
};

TEST(Syllabus, StagesChangeWeightsCommandsAndEventsAndKeepThem) {
  Episodes go2({"sensors=null", R"(curriculum.stages=[{},
      {weights: {alive: 2}, commands: {velocity: {vx_m_s: 3}}, events: {reset_joints: {offset_rad: 0}}}, {}])"});
  EXPECT_LE(go2.Start(go2.task().Stage(0))[6], 1);
  EXPECT_NEAR(go2.After(5).term_rewards(2), 0.3 * 0.1, 1e-12);
  const std::span<const float> observation = go2.Start(go2.task().Stage(2));
  EXPECT_EQ(observation[6], 3);
  EXPECT_THAT(observation.subspan(9, 12), testing::Each(0));
  EXPECT_NEAR(go2.After(5).term_rewards(2), 2 * 0.1, 1e-12);
}

TEST(Syllabus, AShareOfCommandsIsZeroAndRestsTheClockButNotInEvaluation) {
  Episodes go2({"commands.velocity.standing_share=0.3", "curriculum.stages=[{}]"});
  int standing = 0;
  for (int seed = 0; seed < 1000; ++seed) {
    const std::span<const float> observation = go2.Start(go2.task().Stage(0), seed);
    standing += observation[6] == 0 ? 1 : 0;
    ASSERT_EQ(observation[46], observation[6] == 0 ? 0 : 1);
    ASSERT_NE(go2.Start(EvaluationConditions(go2.task().curriculum_spec, {}), seed)[6], 0);
  }
  EXPECT_NEAR(standing, 300, 45);
}

TEST(Syllabus, AShareOfEpisodesPinsOneBound) {
  Episodes go2(
      {"curriculum={stages: [{}], adr: {pinned_share: 0.6, steps: 2, limits: {friction: "
       "[0.5, 1.3], latency_ms: [0, 10]}}}"});
  const proto::Conditions conditions =
      TrainingConditions(go2.task().curriculum_spec, {.steps = {2, 1}});
  const std::vector<std::pair<int, float>> pins = {{1, 0.5}, {1, 1.1}, {2, 2}};
  std::map<int, int> counts;
  for (int seed = 0; seed < 1000; ++seed) {
    const std::span<const float> draws = go2.Start(conditions, seed).last(5);
    const proto::EpisodeRecord record = go2.After(0);
    if (!record.has_pinned_bound()) continue;
    ++counts[record.pinned_bound()];
    const auto [randomizer, value] = pins.at(record.pinned_bound());
    ASSERT_FLOAT_EQ(draws[randomizer], value);
    ASSERT_FLOAT_EQ(record.pinned_value(), value);
  }
  for (int bound = 0; bound < 3; ++bound) EXPECT_NEAR(counts[bound], 200, 40);
  EXPECT_EQ(WidestRange(go2.task().curriculum_spec, 2).high, 10);
}

TEST(Syllabus, RefusesWhatIsUnknownOrAmbiguous) {
  const auto with = [](const std::string& keys) {
    return rollout::LoadTask(kGo2Walk, Words{"curriculum={" + keys + "}"});
  };
  EXPECT_THAT(with("stages: [{weights: {tlt: 1}}]"), FailsWith("weights.tlt", "'tilt'"));
  EXPECT_THAT(with("stages: [{weights: {tilt: [1, 2]}}]"), FailsWith("must be a number"));
  EXPECT_THAT(with("stages: [{commands: {velocity: {interval_s: 1}}}]"), FailsWith("vx_m_s"));
  EXPECT_THAT(with("stages: [{commands: {velocity: 1}}]"), FailsWith("mapping of parameters"));
  EXPECT_THAT(with("adr: {limits: {friction: [0.1, 2]}}"), FailsWith("curriculum.stages too"));
  EXPECT_THAT(with("stages: [{}], adr: {limits: {friction: [0.8, 2]}}"), FailsWith("[0.7, 0.9]"));
  EXPECT_THAT(with("adr: {narrow_below: 0.9}"), FailsWith("above the widen_above"));
  EXPECT_THAT(with("demote_below: 0.9"), FailsWith("above the promote_above"));
  EXPECT_THAT(with("tracks: [{name: 'a,b', stages: [{}]}]"), FailsWith("must be a letter"));
  EXPECT_THAT(with("tracks: [{name: a, after_stage: 3, stages: [{}]}]"), FailsWith("stage is 2"));
  EXPECT_THAT(with("tracks: [{name: a, stages: [{ranges: {friction: 1}}]}]"),
              FailsWith("only one"));
}

}  // namespace
}  // namespace landfall::task

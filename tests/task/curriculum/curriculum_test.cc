#include "task/curriculum/curriculum.h"

#include "common/base/random.h"
#include "task/curriculum/motion_starts.h"
#include "tests/support/fixtures.h"

namespace landfall::task {
namespace {

// Of the Go2, with the given `curriculum` keys.
class Subject {
 public:
  explicit Subject(const std::string& keys, int envs = 1)
      : task_(TaskOf(kGo2Walk, {"curriculum={" + keys + "}"})),
        envs_(envs),
        curriculum_(Load({})) {}

  Curriculum* operator->() { return &curriculum_; }

  // Through a checkpoint, as every step could be. Returns whether the main stage changed.
  bool Advance() {
    const int before = curriculum_.main().stage();
    curriculum_.Advance();
    curriculum_ = Load(curriculum_.Save());
    return curriculum_.main().stage() != before;
  }

  [[nodiscard]] proto::Conditions Conditions() const {
    return TrainingConditions(task_->curriculum_spec, curriculum_.progress());
  }

  // Runs episodes one after another, under the conditions of the moment.
  void Play(int episodes, bool success, double total_reward = 0, std::optional<int> bound = {}) {
    for (int i = 0; i < episodes; ++i) {
      const proto::Conditions now = Conditions();
      proto::EpisodeRecord episode;
      episode.set_index(1);
      episode.set_start_step(step_++);
      episode.set_steps(1);
      episode.set_success(success);
      episode.set_total_reward(total_reward);
      episode.set_stage(now.stage());
      *episode.mutable_track_stages() = now.track_stages();
      if (bound) {
        const proto::Range& range = now.ranges(now.bounds(*bound).setting());
        episode.set_pinned_bound(*bound);
        episode.set_pinned_value(now.bounds(*bound).high() ? range.high() : range.low());
      }
      curriculum_.Add(episode);
      if (!holds) Advance();
    }
  }

  // Keeps what is played from being counted, as a lag would.
  bool holds = false;

 private:
  [[nodiscard]] Curriculum Load(const proto::CurriculumState& state) const {
    return {task_->curriculum_spec, task_->experiment().curriculum().adr(), envs_, state};
  }

  std::shared_ptr<const Task> task_;
  int envs_;
  Curriculum curriculum_;
  int64_t step_ = 0;
};

proto::EpisodeRecord EpisodeOf(int env, int64_t start, int steps, bool success, int stage = 0) {
  proto::EpisodeRecord episode;
  episode.set_env(env);
  episode.set_index(start == 0 ? 0 : 1);
  episode.set_start_step(start);
  episode.set_steps(steps);
  episode.set_success(success);
  episode.set_stage(stage);
  return episode;
}

TEST(Curriculum, NeedsAFullWindowWithMoreThanTheThreshold) {
  Subject curriculum("");
  for (int i = 0; i <= 100; ++i) {
    curriculum->Add(EpisodeOf(0, i, 1, i > 15));
    ASSERT_FALSE(curriculum.Advance()) << i;
  }
  EXPECT_EQ(curriculum->main().success_rate(), 0.85);
  curriculum->Add(EpisodeOf(0, 101, 1, true));
  EXPECT_TRUE(curriculum.Advance());
  EXPECT_EQ(curriculum->main().stage(), 1);
  EXPECT_EQ(curriculum->main().window_episodes(), 0);
}

TEST(Curriculum, IgnoresFirstEpisodesAndThoseOfEarlierStagesAndStopsAtTheLast) {
  Subject curriculum("window_episodes: 1, stages: [{}, {}]");
  curriculum->Add(EpisodeOf(0, 0, 1, true));
  EXPECT_FALSE(curriculum.Advance());
  curriculum->Add(EpisodeOf(0, 1, 1, true));
  EXPECT_TRUE(curriculum.Advance());
  curriculum->Add(EpisodeOf(0, 2, 1, true, /*stage=*/0));
  EXPECT_FALSE(curriculum.Advance());
  EXPECT_EQ(curriculum->main().window_episodes(), 0);
  curriculum->Add(EpisodeOf(0, 3, 1, true, /*stage=*/1));
  EXPECT_FALSE(curriculum.Advance());
  EXPECT_EQ(curriculum->main().success_rate(), 1);
}

TEST(Curriculum, ShortEpisodesWaitForALongOneThatStartedEarlier) {
  Subject curriculum("window_episodes: 2", 2);
  curriculum->Add(EpisodeOf(0, 0, 1, false));
  curriculum->Add(EpisodeOf(1, 0, 2, false));
  for (int start = 2; start < 6; ++start) curriculum->Add(EpisodeOf(1, start, 1, true));
  EXPECT_FALSE(curriculum.Advance());
  EXPECT_EQ(curriculum->main().window_episodes(), 0);
  curriculum->Add(EpisodeOf(0, 1, 5, false));
  EXPECT_TRUE(curriculum.Advance());
}

// Failures last 3 steps and successes 50, so in order of ending the first would all be failures.
TEST(Curriculum, TheWindowIsTheLastEpisodesByStartAndSurvivesSaving) {
  constexpr int kEnvs = 40;
  Subject curriculum("window_episodes: 25, stages: [{}]", kEnvs);
  Random random(1);
  std::vector<proto::EpisodeRecord> running;
  std::map<std::pair<int64_t, int>, proto::EpisodeRecord> started;
  running.reserve(kEnvs);
  for (int env = 0; env < kEnvs; ++env) running.push_back(EpisodeOf(env, 0, 1 + env % 7, false));
  for (int step = 1; step < 300; ++step) {
    for (proto::EpisodeRecord& episode : running) {
      if (episode.start_step() + episode.steps() != step) continue;
      curriculum->Add(episode);
      const bool success = random.Below(2) == 0;
      episode = started[{step, episode.env()}] =
          EpisodeOf(episode.env(), step, success ? 50 : 3, success);
    }
    curriculum.Advance();
    if (step < 60) continue;
    std::vector<bool> counted;
    for (const auto& [start, episode] : started) {
      if (episode.start_step() + episode.steps() > step) break;
      counted.push_back(episode.success());
    }
    ASSERT_GE(counted.size(), 25U);
    ASSERT_EQ(curriculum->main().success_rate(),
              static_cast<double>(std::count(counted.end() - 25, counted.end(), true)) / 25);
  }
}

TEST(Curriculum, GoesBackWhenAFullWindowFails) {
  Subject curriculum("window_episodes: 4, demote_below: 0.5");
  curriculum.Play(8, true);
  ASSERT_EQ(curriculum->main().stage(), 2);
  curriculum.Play(2, true);
  curriculum.Play(2, false);
  EXPECT_EQ(curriculum->main().stage(), 2);
  curriculum.Play(1, false);
  EXPECT_EQ(curriculum->main().stage(), 1);
  EXPECT_EQ(curriculum.Conditions().ranges(0).high(), 1.2);
  curriculum.Play(20, false);
  EXPECT_EQ(curriculum->main().stage(), 0);
}

TEST(Curriculum, GoesOnWhenTheReturnStopsRising) {
  Subject curriculum("window_episodes: 1, plateau_episodes: 5");
  for (int i = 0; i <= 20; ++i) curriculum.Play(1, false, -100 + 2 * i);
  curriculum.Play(4, false, -59.5);
  EXPECT_EQ(curriculum->main().stage(), 0);
  curriculum.Play(1, false, -59.5);
  EXPECT_EQ(curriculum->main().stage(), 1);
}

TEST(Curriculum, APlateauSpansThreeEpisodesOfEachEnvironment) {
  constexpr int kEnvs = 50;
  const auto task = TaskOf(kGo2Walk, {"curriculum={window_episodes: 1, plateau_episodes: 5}"});
  Curriculum curriculum(task->curriculum_spec, {}, kEnvs, {});
  for (int generation = 0; generation < 4; ++generation) {
    EXPECT_EQ(curriculum.main().stage(), 0);
    for (int env = 0; env < kEnvs; ++env) {
      proto::EpisodeRecord episode;
      episode.set_index(1);
      episode.set_env(env);
      episode.set_start_step(generation);
      episode.set_steps(1);
      curriculum.Add(episode);
    }
    curriculum.Advance();
  }
  EXPECT_EQ(curriculum.main().stage(), 1);
}

TEST(Curriculum, TracksAdvanceApart) {
  Subject curriculum(R"(window_episodes: 2, tracks: [
      {name: slow, window_episodes: 5, stages: [{}, {weights: {tilt: -7}}]},
      {name: late, after_stage: 2, stages: [{}, {weights: {alive: 9}}]}])");
  const auto after = [&curriculum](int episodes) {
    curriculum.Play(episodes, true);
    return curriculum->progress().stages;
  };
  EXPECT_THAT(after(4), testing::ElementsAre(2, 0, 0));
  EXPECT_THAT(after(1), testing::ElementsAre(2, 1, 0));
  EXPECT_EQ(curriculum.Conditions().ranges(6).low(), -7);
  EXPECT_EQ(curriculum.Conditions().ranges(7).low(), 0.3);
  EXPECT_THAT(after(1), testing::ElementsAre(2, 1, 1));
}

TEST(Curriculum, ATrackCountsNoEpisodeBegunBeforeItsSamples) {
  Subject curriculum(
      "window_episodes: 2, tracks: [{name: late, after_samples: 5, stages: [{}, {}]}]");
  curriculum.Play(6, true);
  EXPECT_EQ(curriculum->progress().stages[1], 0);
  curriculum.Play(1, true);
  EXPECT_EQ(curriculum->progress().stages[1], 1);
}

TEST(Curriculum, EachBoundWidensAndNarrowsOnItsOwnEpisodesWithinItsLimit) {
  Subject curriculum(
      "stages: [{}], adr: {steps: 4, window_episodes: 3, limits: {friction: [0.3, 1.7]}}");
  const auto is = [&curriculum](double low, double high) {
    const proto::Range range = curriculum.Conditions().ranges(1);
    return std::abs(range.low() - low) + std::abs(range.high() - high) < 1e-12;
  };
  curriculum.Play(2, true, 0, /*bound=*/1);
  EXPECT_TRUE(is(0.7, 0.9));
  curriculum.Play(1, true, 0, 1);
  EXPECT_TRUE(is(0.7, 1.1));
  curriculum.Play(30, true, 0, 0);
  EXPECT_TRUE(is(0.3, 1.1));
  curriculum.Play(3, false, 0, 0);
  EXPECT_TRUE(is(0.4, 1.1));
  curriculum.Play(30, false, 0, 1);
  EXPECT_TRUE(is(0.4, 0.9));
  EXPECT_EQ(curriculum->main().window_episodes(), 0);

  curriculum.holds = true;
  curriculum.Play(9, true, 0, 1);
  curriculum.Advance();
  EXPECT_TRUE(is(0.4, 1.1)) << "episodes at the old value must not count for the new one";
}

TEST(Curriculum, AWarmStartKeepsTheStagesAndTheRangesThatItsOwnCurriculumHas) {
  Subject earlier(
      "window_episodes: 2, tracks: [{name: a, stages: [{}, {}], promote_above: 1}, {name: b, "
      "stages: [{}, {}]}], "
      "adr: {steps: 4, window_episodes: 1, limits: {actuator_gain_scale: [0.6, 1]}}, stages: [{}, "
      "{}, {}]");
  earlier.Play(4, true);
  earlier.Play(2, true, 0, 0);
  ASSERT_THAT(earlier->progress().stages, testing::ElementsAre(2, 0, 1));

  Subject later(
      "stages: [{}, {}], tracks: [{name: b, stages: [{}, {}, {}]}, {name: c, stages: [{}, {}]}], "
      "adr: {steps: 10, limits: {mass_scale: [0.5, 1.05], actuator_gain_scale: [0.4, 1]}}");
  later->WarmStart(earlier->Save());
  EXPECT_THAT(later->progress().stages, testing::ElementsAre(1, 1, 0));
  EXPECT_EQ(later->main().window_episodes(), 0);
  // The earlier run had reached 0.8, and this one moves in steps of 0.06.
  EXPECT_NEAR(later.Conditions().ranges(4).low(), 0.82, 1e-12);
  EXPECT_EQ(later.Conditions().ranges(0).low(), 0.95);
}

TEST(Curriculum, StartsAClipMoreOftenJustBeforeWhereEpisodesFail) {
  // Without its blends, the clip has twelve bins of 25 steps.
  const auto task = TaskOf("configs/g1_track.yaml",
                           {"motion={blend_s: 0, beginning_share: 0.1, failure_share: 0.5}"});
  Curriculum curriculum(task->curriculum_spec, {}, 1, {});
  for (int i = 1; i <= 20; ++i) {
    proto::EpisodeRecord episode = EpisodeOf(0, i, i % 2 == 0 ? 60 : 200, i % 2 == 1);
    episode.set_motion_start(150);
    episode.set_ending(i % 2 == 0 ? proto::EpisodeRecord::TERMINATED
                                  : proto::EpisodeRecord::TIMED_OUT);
    curriculum.Add(episode);
  }
  const proto::Conditions conditions =
      TrainingConditions(task->curriculum_spec,
                         Curriculum(task->curriculum_spec, {}, 1, curriculum.Save()).progress());
  std::vector<float> expected(12, 0.45F / 12);
  for (int bin = 5; bin <= 8; ++bin) expected[bin] += 0.45F / 4;
  EXPECT_THAT(conditions.motion_starts(), testing::Pointwise(testing::FloatNear(1e-6), expected));
  const std::vector<float> probabilities(conditions.motion_starts().begin(),
                                         conditions.motion_starts().end());
  double late = 0;
  for (int seed = 0; seed < 5000; ++seed)
    late += DrawMotionStart(task->curriculum_spec.motion(), probabilities, Random(seed)) / 25 == 8
                ? 1
                : 0;
  EXPECT_NEAR(late / 5000, 0.15, 0.015);
}

}  // namespace
}  // namespace landfall::task

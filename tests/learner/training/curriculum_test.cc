#include "learner/training/curriculum.h"

#include "common/base/random.h"
#include "tests/support/fixtures.h"

namespace landfall::learner {
namespace {

proto::Curriculum Settings(int window, int stages = 2) {
  proto::Curriculum settings;
  settings.set_window_episodes(window);
  for (int i = 0; i < stages; ++i) settings.add_stages();
  return settings;
}

proto::EpisodeRecord Episode(int env, int64_t start, int steps, bool success, int stage = 0) {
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
  Curriculum curriculum(Settings(100), 1, {});
  for (int i = 0; i <= 100; ++i) {
    curriculum.Add(Episode(0, i, 1, i > 15));
    ASSERT_FALSE(curriculum.Advance()) << i;
  }
  EXPECT_EQ(curriculum.success_rate(), 0.85);
  curriculum.Add(Episode(0, 101, 1, true));
  EXPECT_TRUE(curriculum.Advance());
  EXPECT_EQ(curriculum.stage(), 1);
  EXPECT_EQ(curriculum.window_episodes(), 0);
}

TEST(Curriculum, IgnoresFirstEpisodesAndThoseOfEarlierStagesAndStopsAtTheLast) {
  Curriculum curriculum(Settings(1), 1, {});
  curriculum.Add(Episode(0, 0, 1, true));
  EXPECT_FALSE(curriculum.Advance());
  curriculum.Add(Episode(0, 1, 1, true));
  EXPECT_TRUE(curriculum.Advance());
  curriculum.Add(Episode(0, 2, 1, true, /*stage=*/0));
  EXPECT_FALSE(curriculum.Advance());
  EXPECT_EQ(curriculum.window_episodes(), 0);
  curriculum.Add(Episode(0, 3, 1, true, /*stage=*/1));
  EXPECT_FALSE(curriculum.Advance());
  EXPECT_EQ(curriculum.success_rate(), 1);
}

TEST(Curriculum, ShortEpisodesWaitForALongOneThatStartedEarlier) {
  Curriculum curriculum(Settings(2), 2, {});
  curriculum.Add(Episode(0, 0, 1, false));
  curriculum.Add(Episode(1, 0, 2, false));
  for (int start = 2; start < 6; ++start) curriculum.Add(Episode(1, start, 1, true));
  EXPECT_FALSE(curriculum.Advance());
  EXPECT_EQ(curriculum.window_episodes(), 0);
  curriculum.Add(Episode(0, 1, 5, false));
  EXPECT_TRUE(curriculum.Advance());
}

// Failures last 3 steps and successes 50, so in order of ending the first would all be failures.
TEST(Curriculum, TheWindowIsTheLastEpisodesByStartAndSurvivesSaving) {
  constexpr int kEnvs = 40;
  const proto::Curriculum settings = Settings(25, 1);
  Curriculum curriculum(settings, kEnvs, {});
  Random random(1);
  std::vector<proto::EpisodeRecord> running;
  std::map<std::pair<int64_t, int>, proto::EpisodeRecord> started;
  running.reserve(kEnvs);
  for (int env = 0; env < kEnvs; ++env) running.push_back(Episode(env, 0, 1 + env % 7, false));
  for (int step = 1; step < 300; ++step) {
    for (proto::EpisodeRecord& episode : running) {
      if (episode.start_step() + episode.steps() != step) continue;
      curriculum.Add(episode);
      const bool success = random.Below(2) == 0;
      episode = started[{step, episode.env()}] =
          Episode(episode.env(), step, success ? 50 : 3, success);
    }
    curriculum.Advance();
    curriculum = Curriculum(settings, kEnvs, curriculum.Save());
    if (step < 60) continue;
    std::vector<bool> counted;
    for (const auto& [start, episode] : started) {
      if (episode.start_step() + episode.steps() > step) break;
      counted.push_back(episode.success());
    }
    ASSERT_GE(counted.size(), 25U);
    ASSERT_EQ(curriculum.success_rate(),
              static_cast<double>(std::count(counted.end() - 25, counted.end(), true)) / 25);
  }
}

}  // namespace
}  // namespace landfall::learner

#include "learner/training/stall_watch.h"

#include "tests/support/fixtures.h"

namespace landfall::learner {
namespace {

// The updates, of 100 samples out of 900, after which it warns. Each has a full window with that
// many successes in 100.
std::vector<int> Warnings(const std::vector<int>& successes, int stages = 2) {
  task::CurriculumSpec::Track rules;
  rules.set_window_episodes(100);
  rules.set_promote_above(0.85);
  for (int i = 0; i < stages; ++i) rules.add_stages();
  task::Track track(rules, {});
  StallWatch watch(900);
  std::vector<int> warnings;
  for (int update = 0; update < std::ssize(successes); ++update) {
    proto::EpisodeRecord episode;
    for (int i = 0; i < 100; ++i) {
      episode.set_success(i < successes[update]);
      track.Count(episode, /*may_move=*/true);
    }
    if (watch.Check(track, int64_t{100} * update)) warnings.push_back(update);
  }
  return warnings;
}

TEST(StallWatch, WarnsOnceWhenSuccessStopsRisingShortOfTheLastStage) {
  EXPECT_THAT(Warnings({10, 40, 42, 39, 44, 41, 40, 43, 40}), testing::ElementsAre(5));
  EXPECT_THAT(Warnings({10, 12, 14, 16, 18, 20, 22, 24, 26}), testing::IsEmpty());
  EXPECT_THAT(Warnings({40, 40, 40, 40, 40, 40}, /*stages=*/1), testing::IsEmpty());
}

}  // namespace
}  // namespace landfall::learner

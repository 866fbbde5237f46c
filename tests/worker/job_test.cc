#include "worker/job.h"

#include <thread>

#include "task/rollout/evaluation_runner.h"
#include "task/rollout/training_runner.h"
#include "tests/support/fixtures.h"

namespace landfall::worker {
namespace {

proto::Assignment AssignmentOf(int shard, int64_t policy_version = 0) {
  proto::Assignment assignment;
  assignment.mutable_unit()->set_shard(shard);
  assignment.mutable_unit()->set_policy_version(policy_version);
  return assignment;
}

class JobTest : public testing::Test {
 protected:
  [[nodiscard]] proto::JobVersion Version(int64_t number, int64_t oldest_needed = 0,
                                          int stage = 0) const {
    proto::JobVersion message;
    *message.mutable_version() = RandomVersion(*task_, stage);
    message.mutable_version()->set_number(number);
    message.set_oldest_needed(oldest_needed);
    return message;
  }

  // The result of a new runner, which has no cached state.
  [[nodiscard]] std::string Expected(const proto::Assignment& assignment, int stage = 0) const {
    return rollout::TrainingRunner(task_)
        .Run(RandomActor(*task_, stage), assignment.unit())
        .value()
        .SerializeAsString();
  }

  std::shared_ptr<const task::Task> task_ =
      TaskOf(kCartpole, {"rollout={envs: 8, shard_envs: 2}", "episode.length_s=0.2"});
  Job job_{task_->bundle};
};

TEST_F(JobTest, AReusedRunnerGivesTheSameBytesAsANewOne) {
  job_.AddVersion(Version(0));
  const proto::UnitResult first = job_.Run(AssignmentOf(1)).value();
  EXPECT_EQ(first.SerializeAsString(), Expected(AssignmentOf(1)));
  // Each of the shard's 2 environments takes 16 steps.
  EXPECT_EQ(first.trajectory().outcomes().size(), 32U);

  proto::Assignment next_round = AssignmentOf(1);
  next_round.mutable_unit()->set_round(1);
  next_round.mutable_unit()->set_states(first.states());
  for (const proto::Assignment& assignment : {AssignmentOf(3), next_round, AssignmentOf(1)})
    EXPECT_EQ(job_.Run(assignment).value().SerializeAsString(), Expected(assignment));
}

TEST_F(JobTest, KeepsAShardsStatesForAsLongAsAUnitMayNeedThem) {
  job_.AddVersion(Version(0));
  proto::Assignment next = AssignmentOf(1);
  next.mutable_unit()->set_round(1);
  proto::Assignment bare = next;
  bare.set_has_kept_states(true);
  EXPECT_TRUE(absl::IsCancelled(job_.Run(bare).status()));
  next.mutable_unit()->set_states(job_.Run(AssignmentOf(1)).value().states());
  EXPECT_EQ(job_.Run(bare).value().SerializeAsString(), Expected(next));

  // Round 2 acts with version 1.
  job_.AddVersion(Version(2, /*oldest_needed=*/2));
  bare.mutable_unit()->set_round(2);
  bare.mutable_unit()->set_policy_version(2);
  EXPECT_THAT(job_.Run(bare), FailsWith("no longer has the shard's states"));
}

TEST_F(JobTest, UnitsOnSeveralThreadsDoNotAffectEachOther) {
  job_.AddVersion(Version(0));
  std::vector<absl::StatusOr<proto::UnitResult>> results(4);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int shard = 0; shard < 4; ++shard)
    threads.emplace_back([&, shard] { results[shard] = job_.Run(AssignmentOf(shard)); });
  threads.clear();
  for (int shard = 0; shard < 4; ++shard)
    EXPECT_EQ(results[shard].value().SerializeAsString(), Expected(AssignmentOf(shard)));
}

TEST_F(JobTest, AUnitActsWithTheVersionThatItNames) {
  job_.AddVersion(Version(0));
  job_.AddVersion(Version(1, /*oldest_needed=*/0, /*stage=*/1));
  const proto::Assignment older = AssignmentOf(0, /*policy_version=*/0);
  const proto::Assignment newer = AssignmentOf(0, /*policy_version=*/1);
  ASSERT_NE(Expected(older), Expected(newer, /*stage=*/1));
  EXPECT_EQ(job_.Run(newer).value().SerializeAsString(), Expected(newer, /*stage=*/1));
  EXPECT_EQ(job_.Run(older).value().SerializeAsString(), Expected(older));
}

TEST_F(JobTest, EvictsVersionsBeforeTheOldestNeededAndCancelsTheirUnits) {
  job_.AddVersion(Version(0));
  job_.AddVersion(Version(1));
  job_.AddVersion(Version(2, /*oldest_needed=*/1));
  using enum absl::StatusCode;
  for (const auto& [version, code] :
       {std::pair(0, kCancelled), {1, kOk}, {2, kOk}, {3, kCancelled}})
    EXPECT_EQ(job_.Run(AssignmentOf(0, version)).status().code(), code) << version;
}

TEST_F(JobTest, AClosedJobCancelsItsUnits) {
  job_.AddVersion(Version(0));
  job_.Close();
  EXPECT_EQ(job_.Run(AssignmentOf(0)).status().code(), absl::StatusCode::kCancelled);
}

TEST_F(JobTest, ADamagedVersionOrABadUnitFailsWithoutAffectingOtherUnits) {
  job_.AddVersion(Version(0));
  proto::JobVersion damaged = Version(1);
  damaged.mutable_version()->mutable_policy()->pop_back();
  job_.AddVersion(damaged);
  EXPECT_EQ(job_.Run(AssignmentOf(0, /*policy_version=*/1)).status().code(),
            absl::StatusCode::kDataLoss);
  EXPECT_THAT(job_.Run(AssignmentOf(4)), FailsWith("shard 4"));
  EXPECT_EQ(job_.Run(AssignmentOf(0)).value().SerializeAsString(), Expected(AssignmentOf(0)));
}

TEST_F(JobTest, AMissingModelIsAnErrorThatNamesTheKey) {
  proto::Bundle bundle = task_->bundle;
  bundle.clear_files();
  Job job(bundle);
  job.AddVersion(Version(0));
  EXPECT_THAT(job.Run(AssignmentOf(0)), FailsWith("robot.model"));
}

TEST_F(JobTest, AnEvaluationUnitGivesTheEpisodesOfAnEvaluationRunner) {
  job_.AddVersion(Version(0));
  proto::Assignment assignment = AssignmentOf(2);
  proto::EvaluationUnit& episodes = *assignment.mutable_unit()->mutable_evaluation();
  episodes.set_seed(7);
  episodes.set_first_episode(16);
  episodes.set_episodes(3);
  const std::vector<proto::EpisodeRecord> expected =
      rollout::EvaluationRunner(task_).Run(RandomActor(*task_), episodes).value();
  const proto::UnitResult result = job_.Run(assignment).value();
  EXPECT_EQ(result.shard(), 2);
  ASSERT_EQ(result.episodes_size(), 3);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(result.episodes(i).index(), 16 + i);
    EXPECT_EQ(result.episodes(i).SerializeAsString(), expected[i].SerializeAsString());
  }
}

TEST_F(JobTest, ASuspectUnitGivesTheSameBytesInItsChildProcess) {
  job_.AddVersion(Version(0));
  proto::Assignment assignment = AssignmentOf(1);
  assignment.set_suspect(true);
  EXPECT_EQ(job_.Run(assignment).value().SerializeAsString(), Expected(assignment));
}

}  // namespace
}  // namespace landfall::worker

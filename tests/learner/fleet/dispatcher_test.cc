#include "learner/fleet/dispatcher.h"

#include <prometheus/registry.h>

#include <cmath>
#include <deque>
#include <map>

#include "absl/strings/str_cat.h"
#include "common/base/version.h"
#include "common/rpc/settings.h"
#include "learner/fleet/result_check.h"
#include "task/rollout/training_runner.h"
#include "tests/support/fixtures.h"

namespace landfall::learner {
namespace {

using testing::ElementsAre;

// Records what it is sent.
struct FakeWorker final : WorkerLink {
  void Send(SharedMessage message) override {
    kinds.push_back(message->kind_case());
    if (message->has_assignment()) open.push_back(message->assignment());
    if (message->has_model_files()) model = message->model_files().sha256();
  }

  int64_t id = 0;
  std::vector<proto::LearnerMessage::KindCase> kinds;
  std::deque<proto::Assignment> open;
  std::string model;
};

class DispatcherTest : public testing::Test {
 protected:
  int64_t Open() {
    const int64_t job = dispatcher_.Open(task_spec_, 0, std::vector<ShardStates>(4));
    Publish(job, 0);
    return job;
  }

  void Publish(int64_t job, int64_t number) {
    proto::PolicyVersion version;
    version.set_number(number);
    dispatcher_.Publish(job, version);
  }

  static proto::Hello HelloWith(int capacity) {
    proto::Hello hello;
    hello.set_protocol(rpc::kProtocolVersion);
    hello.set_software_version(SoftwareVersion());
    hello.set_threads(1);
    hello.set_capacity(capacity);
    return hello;
  }

  FakeWorker& Join(const proto::Hello& hello) {
    FakeWorker& worker = workers_.emplace_back();
    worker.id = dispatcher_.Join(hello, "here", worker).value();
    return worker;
  }
  FakeWorker& Join(int capacity) { return Join(HelloWith(capacity)); }

  proto::Completion Answer(FakeWorker& worker, double seconds = 1) {
    proto::Completion completion;
    completion.set_assignment(worker.open.front().id());
    completion.set_busy_seconds(seconds);
    *completion.mutable_result() = runner_.Run(actor_, worker.open.front().unit()).value();
    worker.open.pop_front();
    return completion;
  }

  void Finish(FakeWorker& worker, double seconds = 1) {
    now_ += seconds;
    ASSERT_THAT(dispatcher_.Complete(worker.id, Answer(worker, seconds)), IsOk());
  }

  void Fail(FakeWorker& worker, bool tried = true) {
    proto::Completion completion = Answer(worker);
    *(tried ? completion.mutable_error() : completion.mutable_declined()) = "boom";
    ASSERT_THAT(dispatcher_.Complete(worker.id, completion), IsOk());
  }

  absl::Status After(double seconds, int64_t job) {
    now_ += seconds;
    return dispatcher_.AwaitRound(job, absl::ZeroDuration()).status();
  }

  bool HasRound(int64_t job) {
    return dispatcher_.AwaitRound(job, absl::ZeroDuration()).value().has_value();
  }

  std::shared_ptr<const task::Task> task_ =
      TaskOf(kCartpole, {"rollout={envs: 8, shard_envs: 2}", "episode.length_s=0.2"});
  std::shared_ptr<const rollout::TaskSpec> task_spec_ =
      std::make_shared<rollout::TaskSpec>(rollout::TaskSpec::Of(task_));
  rollout::TrainingRunner runner_{task_};
  rollout::Actor actor_ = RandomActor(*task_);
  double now_ = 0;
  telemetry::Metrics metrics_;
  std::deque<FakeWorker> workers_;
  Dispatcher dispatcher_{metrics_, [this] { return now_; }};
};

TEST_F(DispatcherTest, SendsEachThingOnceBeforeItIsNeededAndKeepsToTheCapacity) {
  using enum proto::LearnerMessage::KindCase;
  FakeWorker& worker = Join(2);
  dispatcher_.Close(Open());
  EXPECT_THAT(worker.kinds, ElementsAre(kWelcome, kModelFiles, kOpenJob, kJobVersion, kAssignment,
                                        kAssignment, kCloseJob));
  Open();
  worker.kinds.clear();
  Finish(worker);
  EXPECT_THAT(worker.kinds, ElementsAre(kOpenJob, kJobVersion, kAssignment))
      << "the model is cached";
  proto::Hello returning = HelloWith(1);
  returning.add_cached_models(worker.model);
  EXPECT_THAT(Join(returning).kinds, ElementsAre(kWelcome, kOpenJob, kJobVersion, kAssignment));
}

TEST_F(DispatcherTest, RunsAtMostLagRoundsAhead) {
  FakeWorker& worker = Join(2);
  const int64_t job = Open();
  for (int unit = 0; unit < 8; ++unit) {
    EXPECT_EQ(worker.open.front().unit().round(), unit / 4);
    Finish(worker);
  }
  EXPECT_TRUE(worker.open.empty());
  EXPECT_TRUE(HasRound(job));
  Publish(job, 1);
  EXPECT_EQ(worker.open.front().unit().round(), 2);
  EXPECT_EQ(worker.open.front().unit().policy_version(), 1);
}

TEST_F(DispatcherTest, AShardStaysWithItsWorkerAndOnlyAnotherIsSentItsStates) {
  FakeWorker& first = Join(2);
  const int64_t job = Open();
  FakeWorker& second = Join(2);
  for (FakeWorker* worker : {&second, &first, &first, &second})
    ASSERT_THAT(dispatcher_.Complete(worker->id, Answer(*worker)), IsOk());
  for (const auto& [worker, shards] : {std::pair(&first, std::array{0, 1}), {&second, {2, 3}}}) {
    for (int i = 0; i < 2; ++i) {
      EXPECT_EQ(worker->open.at(i).unit().shard(), shards[i]);
      EXPECT_TRUE(worker->open.at(i).has_kept_states());
      EXPECT_EQ(worker->open.at(i).unit().states(), "");
    }
  }
  EXPECT_TRUE(HasRound(job));
  dispatcher_.Leave(first.id);
  Finish(second);
  EXPECT_EQ(second.open.back().unit().shard(), 0);
  EXPECT_FALSE(second.open.back().has_kept_states());
  EXPECT_EQ(second.open.back().unit().states().size(), 2 * task_spec_->state_bytes);
}

TEST_F(DispatcherTest, AnOverdueUnitIsDuplicatedAndTheFirstCopyWins) {
  FakeWorker& frozen = Join(1);
  const int64_t job = Open();
  FakeWorker& healthy = Join(1);
  for (int unit = 0; unit < 3; ++unit) Finish(healthy);
  ASSERT_EQ(healthy.open.front().unit().round(), 1)
      << "2 s overdue is not yet twice what a unit takes";
  Finish(healthy);
  EXPECT_EQ(healthy.open.front().unit().SerializeAsString(),
            frozen.open.front().unit().SerializeAsString());
  Finish(healthy);
  EXPECT_TRUE(HasRound(job));
  Finish(frozen);
  EXPECT_FALSE(HasRound(job));
}

TEST_F(DispatcherTest, ASilentWorkersUnitIsDuplicatedAndItGetsNoMoreUntilItIsHeard) {
  FakeWorker& silent = Join(1);
  Open();
  FakeWorker& healthy = Join(1);
  dispatcher_.SetSilent(silent.id, true);
  for (int unit = 0; unit < 3; ++unit) Finish(healthy);
  EXPECT_EQ(healthy.open.front().unit().SerializeAsString(),
            silent.open.front().unit().SerializeAsString());
  Finish(silent);
  EXPECT_TRUE(silent.open.empty());
  dispatcher_.SetSilent(silent.id, false);
  EXPECT_EQ(silent.open.size(), 1);
}

TEST_F(DispatcherTest, AUnitThatIsLongOnItsWayIsDuplicated) {
  for (const bool has_arrived : {true, false}) {
    FakeWorker& far = Join(1);
    const int64_t job = Open();
    FakeWorker& near = Join(1);
    for (int unit = 0; unit < 2; ++unit) Finish(near);
    now_ += 1;
    proto::Heartbeat heartbeat;
    heartbeat.set_last_assignment(has_arrived ? far.open.front().id() : 0);
    dispatcher_.NoteHeartbeat(far.id, heartbeat);
    ASSERT_THAT(dispatcher_.Complete(near.id, Answer(near)), IsOk());
    EXPECT_EQ(near.open.front().unit().round(), has_arrived ? 1 : 0);
    dispatcher_.Close(job);
    for (const int64_t worker : {far.id, near.id}) dispatcher_.Leave(worker);
  }
}

TEST_F(DispatcherTest, JobsGetEqualTimeWhateverTheirUnitsCost) {
  FakeWorker& worker = Join(1);
  const int64_t cheap = Open();
  const int64_t costly = Open();
  std::map<int64_t, double> seconds;
  std::map<int64_t, int64_t> versions;
  for (int unit = 0; unit < 240; ++unit) {
    const int64_t job = worker.open.front().job();
    seconds[job] += job == cheap ? 1 : 5;
    Finish(worker, job == cheap ? 1 : 5);
    if (HasRound(job)) Publish(job, ++versions[job]);
  }
  EXPECT_NEAR(seconds[cheap] / seconds[costly], 1, 0.1);
}

TEST_F(DispatcherTest, LosingWorkersNeverFailsAJobButFailingAloneTwiceDoes) {
  const int64_t job = Open();
  for (int preempted = 0; preempted < 10; ++preempted) {
    FakeWorker& worker = Join(1);
    EXPECT_EQ(worker.open.front().suspect(), preempted > 0);
    dispatcher_.Leave(worker.id);
  }
  FakeWorker& worker = Join(1);
  Finish(worker);
  EXPECT_FALSE(worker.open.front().suspect());
  Fail(worker);
  Fail(worker);
  EXPECT_THAT(After(1, job), IsOk());
  Fail(worker);
  EXPECT_THAT(After(0, job), FailsWith("shard 1 cannot run round 0", "boom"));
}

TEST_F(DispatcherTest, OneSickWorkerAmongOthersFailsNoJob) {
  FakeWorker& sick = Join(1);
  const int64_t job = Open();
  FakeWorker& healthy = Join(1);
  for (int attempt = 0; attempt < 5; ++attempt) {
    ASSERT_THAT(After(1, job), IsOk());
    Fail(sick);
  }
  Finish(healthy, 0.1);
  EXPECT_EQ(healthy.open.front().unit().shard(), 0);
  Fail(healthy);
  EXPECT_THAT(After(0, job), FailsWith("shard 0 cannot run round 0")) << "a second worker agrees";
}

TEST_F(DispatcherTest, AWorkerThatDeclinesRestsAndBlamesNothing) {
  FakeWorker& worker = Join(1);
  const int64_t job = Open();
  Fail(worker);
  for (int attempt = 0; attempt < 5; ++attempt) {
    Fail(worker, /*tried=*/false);
    EXPECT_TRUE(worker.open.empty());
    ASSERT_THAT(After(1, job), IsOk());
  }
}

TEST_F(DispatcherTest, ADrainingWorkerGetsNothingMore) {
  FakeWorker& worker = Join(1);
  Open();
  EXPECT_EQ(dispatcher_.Drain(worker.id), Dispatcher::Stream::kContinue);
  EXPECT_EQ(dispatcher_.Complete(worker.id, Answer(worker)).value(), Dispatcher::Stream::kFinish);
  EXPECT_TRUE(worker.open.empty());
}

TEST_F(DispatcherTest, AWorkerThatKeepsSendingBadResultsIsDroppedAndTheJobGoesOn) {
  FakeWorker& bad = Join(1);
  const int64_t job = Open();
  proto::Completion unasked;
  unasked.set_assignment(999);
  EXPECT_THAT(dispatcher_.Complete(bad.id, unasked), IsOk());
  for (const bool last : {false, true}) {
    proto::Completion completion = Answer(bad);
    completion.mutable_result()->mutable_trajectory()->mutable_rewards()->pop_back();
    EXPECT_EQ(absl::IsAborted(dispatcher_.Complete(bad.id, completion).status()), last);
  }
  dispatcher_.Leave(bad.id);
  FakeWorker& good = Join(1);
  for (int unit = 0; unit < 4; ++unit) Finish(good);
  EXPECT_TRUE(HasRound(job));
}

TEST_F(DispatcherTest, AWorkerCanChangeItsCapacity) {
  FakeWorker& worker = Join(1);
  Open();
  for (const auto& [capacity, open] : {std::pair(3, 3), {1, 2}, {0, 1}}) {
    proto::Completion completion = Answer(worker);
    completion.set_capacity(capacity);
    ASSERT_THAT(dispatcher_.Complete(worker.id, completion), IsOk());
    EXPECT_EQ(worker.open.size(), open);
  }
}

TEST_F(DispatcherTest, AnIncompatibleWorkerIsTurnedAwayWithBothVersions) {
  proto::Hello hello = HelloWith(1);
  hello.set_protocol(99);
  hello.set_software_version("9.9.9");
  FakeWorker worker;
  EXPECT_THAT(dispatcher_.Join(hello, "here", worker),
              FailsWith("9.9.9 with protocol 99", SoftwareVersion(),
                        absl::StrCat("protocol ", rpc::kProtocolVersion)));
  hello.set_protocol(rpc::kProtocolVersion);
  EXPECT_THAT(dispatcher_.Join(hello, "here", worker), FailsWith("9.9.9", "the same build"));
  EXPECT_THAT(dispatcher_.Join(HelloWith(0), "here", worker), FailsWith("capacity"));
  std::map<std::string, double> refusals;
  for (const prometheus::MetricFamily& family : metrics_.registry().Collect()) {
    if (family.name != "landfall_refused_calls_total") continue;
    // Labels are sorted by name, so `reason` comes before `role`.
    for (const auto& series : family.metric) refusals[series.label[0].value] = series.counter.value;
  }
  EXPECT_THAT(refusals, ElementsAre(testing::Pair("build", 2), testing::Pair("other", 1)));
}

TEST_F(DispatcherTest, CountsTheTimeThatThreadsAreIdle) {
  Join(1);
  now_ = 3;
  Open();
  now_ = 4;
  EXPECT_THAT(dispatcher_.Usage(), testing::FieldsAre(4, 3));
}

TEST_F(DispatcherTest, EveryKindOfBadResultIsRefused) {
  const proto::UnitResult good = runner_.Run(actor_, {}).value();
  ASSERT_THAT(CheckResult(*task_spec_, {0, 0}, good), IsOk());
  EXPECT_THAT(CheckResult(*task_spec_, {0, 1}, good), FailsWith("another unit"));
  using Result = proto::UnitResult&;
  for (const auto corrupt :
       {+[](Result r) { r.mutable_states()->pop_back(); },
        +[](Result r) { r.mutable_trajectory()->mutable_observations()->append(4, 0); },
        +[](Result r) {
          r.mutable_trajectory()->mutable_actions()->replace(4, 4, "\0\0\xC0\x7F", 4);
        },
        +[](Result r) {
          r.mutable_trajectory()->mutable_rewards()->replace(0, 4, "\0\0\x80\xFF", 4);
        },
        +[](Result r) { r.mutable_trajectory()->clear_final_observations(); },
        +[](Result r) { r.mutable_trajectory()->mutable_outcomes()->back() = -1; },
        +[](Result r) { r.mutable_episodes(0)->set_env(2); },
        +[](Result r) { r.mutable_episodes(0)->set_steps(1 << 30); },
        +[](Result r) { r.mutable_episodes(0)->set_total_reward(std::nan("")); },
        +[](Result r) { r.mutable_episodes(0)->add_term_rewards(0); },
        +[](Result r) { *r.add_episodes() = proto::EpisodeRecord(r.episodes(0)); }}) {
    proto::UnitResult result = good;
    corrupt(result);
    EXPECT_FALSE(CheckResult(*task_spec_, {0, 0}, result).ok());
  }
}

}  // namespace
}  // namespace landfall::learner

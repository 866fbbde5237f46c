#include <array>
#include <atomic>
#include <thread>

#include "absl/log/check.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/rpc/pieces.h"
#include "common/rpc/sweep_request.h"
#include "learner/replicas/remote_replica.h"
#include "learner/replicas/replica_job.h"
#include "task/rollout/task_spec_message.h"
#include "tests/fuzz/small_run.h"
#include "tests/fuzz/targets.h"
#include "tests/fuzz/text_messages.h"

// The build renames SumProcess here and in a copy of replica_job.cc. These sums start no process
// and connect to nothing: the replica's own terms are the total.
namespace landfall::learner {

SumProcess::~SumProcess() = default;
absl::Status SumProcess::Form() { return absl::OkStatus(); }
void SumProcess::BeginUpdate(int64_t /*update*/, std::string_view /*weights_sha256*/,
                             int /*own_partitions*/, int /*all_partitions*/) {}
void SumProcess::Start(int /*channel*/) {}
void SumProcess::Wait(int /*channel*/) {}

std::span<uint32_t> SumProcess::Buffer(int channel, size_t words) {
  static ppo::SoleLearner alone;
  return alone.Buffer(channel, words);
}

}  // namespace landfall::learner

namespace landfall::fuzz {
namespace {

constexpr std::string_view kBetweenMessages = "\n---\n";

// Gives `use` each whole message of a stream. Returns false if the stream has to be ended.
template <typename Message, typename Use>
bool ReadStream(std::string_view input, Use use) {
  rpc::Joiner joiner;
  for (const std::string_view text : absl::StrSplit(input, kBetweenMessages)) {
    Message message;
    if (!Parse(text, message)) return false;
    const absl::StatusOr<bool> is_whole = joiner.Join(message);
    if (!is_whole.ok()) return false;
    if (*is_whole) use(message);
  }
  return true;
}

// A replica's job, with a way to wait for its thread.
class Replica {
 public:
  explicit Replica(const proto::OfferJob& offer) : job_(context_, offer) {
    while (!has_answered_) std::this_thread::yield();
  }

  void Handle(const proto::ToReplica& message) {
    if (message.has_form_group() || message.has_disband()) {
      EndGroup();
      group_ = message.form_group().group();
    }
    job_.Handle(message);
  }

  // Waits for the work of the present group, by queueing an update that is sure to fail.
  void EndGroup() {
    if (group_ == 0) return;
    proto::ToReplica impossible;
    impossible.mutable_learn();
    job_.Handle(impossible);
    while (!has_failed_.exchange(false)) std::this_thread::yield();
    group_ = 0;
  }

  [[nodiscard]] bool has_accepted() const { return has_accepted_; }
  [[nodiscard]] bool has_learnt() const { return updates_.Value() > 0; }

 private:
  void Hear(const proto::FromReplica& message) {
    if (!message.group_status().error().empty()) has_failed_ = true;
    if (!message.has_job_accepted()) return;
    has_accepted_ = message.job_accepted().error().empty();
    has_answered_ = true;
  }

  int64_t group_ = 0;
  std::atomic<bool> has_answered_ = false;
  std::atomic<bool> has_accepted_ = false;
  std::atomic<bool> has_failed_ = false;
  ThreadPool pool_{0};
  prometheus::Counter updates_;
  prometheus::Counter busy_seconds_;
  // A replica on loopback would look up the address that FormGroup names, so this route is not one.
  const learner::ReplicaJob::Context context_{
      pool_, {.interface = "none"}, std::bind_front(&Replica::Hear, this), updates_, busy_seconds_};
  learner::ReplicaJob job_;
};

proto::OfferJob SmallOffer() {
  proto::OfferJob offer;
  *offer.mutable_task_spec() = rollout::ToMessage(*SmallRun::Get().task_spec);
  return offer;
}

Words ToReplicaSeeds() {
  const SmallRun& run = SmallRun::Get();
  std::array<proto::ToReplica, 5> messages;
  messages[0].mutable_form_group()->set_group(1);
  *messages[0].mutable_form_group()->mutable_state() = run.first.learner();
  messages[1].mutable_gathered()->set_group(1);
  *messages[2].mutable_shard_samples()->mutable_trajectory() = run.result.trajectory();
  messages[3].mutable_learn()->set_end_partition(1);
  messages[4].mutable_disband();
  Words texts;
  for (const proto::ToReplica& message : messages) texts.push_back(TextOf(message));
  return {absl::StrJoin(texts, kBetweenMessages)};
}

// What follows a sound offer. A replica takes the offer itself on trust, as the learner's own
// description of an experiment that it has compiled.
bool AcceptsToReplica(std::string_view input) {
  Replica replica(SmallOffer());
  ReadStream<proto::ToReplica>(input, std::bind_front(&Replica::Handle, &replica));
  replica.EndGroup();
  return replica.has_learnt();
}

Words FromReplicaSeeds() {
  // The two pieces make a JobAccepted for job 1.
  return {
      absl::StrJoin({R"(piece { data: "\022\002" })", R"(piece { data: "\010\001" last: true })",
                     R"(gather { job: 1 group: 2 data: "address" })", "heartbeat {}",
                     "group_status { job: 1 group: 2 formed: true waiting_seconds: 1 }"},
                    kBetweenMessages)};
}

bool AcceptsFromReplica(std::string_view input) {
  constexpr int64_t kJob = 1;
  constexpr int64_t kGroup = 2;
  learner::RemoteReplica replica({}, {}, [](const proto::ToReplica& /*message*/) {});
  replica.OpenJob(kJob);
  const bool is_sound =
      ReadStream<proto::FromReplica>(input, [&](const proto::FromReplica& message) {
        replica.Hear(message);
        const proto::GroupStatus status = replica.StatusOf(kJob, kGroup);
        CHECK(!status.formed() || (status.job() == kJob && status.group() == kGroup));
        if (replica.TakeGathered(kJob, kGroup))
          CHECK(message.gather().job() == kJob && message.gather().group() == kGroup);
      });
  return is_sound && replica.Acceptance(kJob).has_value();
}

Words SweepSeeds() {
  return {R"(members { request {
               bundle { files { path: "a.xml" contents: "a" } demonstrations { path: "a.csv" } }
               warm_start { weights_sha256: "abc" } } }
             members { files_from: 0 demonstrations_from: 0 warm_start_from: 0 })"};
}

bool AcceptsSweep(std::string_view input) {
  proto::SweepRequest sweep;
  if (!Parse(input, sweep)) return false;
  proto::SweepRequest again;
  for (int i = 0; i < sweep.members_size(); ++i) {
    absl::StatusOr<proto::SubmitRequest> request = rpc::MemberOfSweep(sweep, i);
    if (!request.ok()) return false;
    // Sharing gives every request a bundle, even if that is empty.
    request->mutable_bundle();
    if (!rpc::AddToSweep(*request, again).ok()) return false;
    CHECK_EQ(TextOf(rpc::MemberOfSweep(again, i).value()), TextOf(*request));
  }
  return true;
}

}  // namespace

std::vector<Target> StreamTargets() {
  return {{"from_replica", FromReplicaSeeds, AcceptsFromReplica},
          {"sweep", SweepSeeds, AcceptsSweep},
          {"to_replica", ToReplicaSeeds, AcceptsToReplica}};
}

}  // namespace landfall::fuzz

#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "proto/fleet.pb.h"
#include "task/rollout/actor.h"
#include "task/rollout/training_runner.h"

namespace landfall::worker {

// Runs the episodes of a unit whose `evaluation` is set.
absl::StatusOr<proto::UnitResult> RunEvaluation(const std::shared_ptr<const task::Task>& task,
                                                const rollout::Actor& actor,
                                                const proto::Unit& unit,
                                                const std::atomic<bool>& cancel);

// What a worker caches for one experiment: the compiled task, the policy versions in use, a runner
// for each busy thread, and the states of the shards that it has just run. Thread-safe.
class Job {
 public:
  // The bundle is compiled by the first unit that runs in this process. Compiling can crash, and a
  // suspect unit, which runs in a child process, must not crash the worker.
  explicit Job(proto::Bundle bundle) : bundle_(std::move(bundle)) {}

  // Caches a policy version, and evicts what only those before `message.oldest_needed` needed.
  void AddVersion(proto::JobVersion message) ABSL_LOCKS_EXCLUDED(mutex_);

  // Returns Cancelled if the job is closed or what the unit needs is not cached.
  absl::StatusOr<proto::UnitResult> Run(const proto::Assignment& assignment)
      ABSL_LOCKS_EXCLUDED(mutex_);

  // Makes the job's running and future units end at once with a Cancelled error.
  void Close() { closed_ = true; }

 private:
  struct Version {
    proto::PolicyVersion message;
    std::once_flag prepared;
    absl::StatusOr<rollout::Actor> actor;
  };

  // A shard's whole states, and the round that starts from them.
  struct KeptStates {
    int64_t round = -1;
    std::vector<std::byte> states;
  };

  absl::StatusOr<proto::UnitResult> RunHere(Version& version, const proto::Assignment& assignment)
      ABSL_LOCKS_EXCLUDED(mutex_);

  const proto::Bundle bundle_;
  std::once_flag compiled_;
  absl::StatusOr<std::shared_ptr<const task::Task>> task_;
  std::atomic<bool> closed_ = false;

  absl::Mutex mutex_;
  std::map<int64_t, std::shared_ptr<Version>> versions_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<rollout::TrainingRunner>> idle_runners_ ABSL_GUARDED_BY(mutex_);
  // By shard.
  std::map<int, KeptStates> kept_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace landfall::worker

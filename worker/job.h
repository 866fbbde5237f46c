#pragma once

#include <map>
#include <memory>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/rollout/actor.h"
#include "common/rollout/training_runner.h"
#include "proto/fleet.pb.h"

namespace landfall::worker {

// What a worker caches for one experiment: the compiled task, the policy versions in use and a
// runner for each busy thread. None of it depends on the number of environments. Thread-safe.
class Job {
 public:
  // A bundle that does not compile makes every unit fail with the reason.
  explicit Job(proto::Bundle bundle);

  void AddVersion(const proto::JobVersion& message) ABSL_LOCKS_EXCLUDED(mutex_);

  absl::StatusOr<proto::TrainingResult> Run(const proto::TrainingUnit& unit)
      ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  const absl::StatusOr<std::shared_ptr<const task::Task>> task_;

  absl::Mutex mutex_;
  std::map<int64_t, std::shared_ptr<const absl::StatusOr<rollout::Actor>>> versions_
      ABSL_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<rollout::TrainingRunner>> idle_runners_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace landfall::worker

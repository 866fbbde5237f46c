#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "learner/fleet/rounds.h"
#include "proto/fleet.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// A message that is built once and sent to many workers.
using SharedMessage = std::shared_ptr<const proto::LearnerMessage>;

// One experiment as the fleet sees it: which of its units are out, with whom, and which to hand out
// next. Times are seconds on the dispatcher's clock. Not thread-safe.
class FleetJob {
 public:
  struct Choice {
    UnitKey key;
    // Another worker has the unit too, but is late with it.
    bool duplicate = false;
    // The unit failed before or was lost with a worker, so it must run in a child process.
    bool suspect = false;
    // The worker ran the shard's previous round, and need not be sent its states.
    bool has_kept_states = false;
  };

  // Is told of each accepted unit of training, and must not block.
  using Listener = std::function<void(UnitKey, const SharedTrajectory&)>;

  FleetJob(int64_t id, std::shared_ptr<const rollout::TaskSpec> task_spec, Rounds rounds,
           Listener listener);

  void Publish(const proto::PolicyVersion& version);

  // Assigns to `worker` the unit that the next update needs most, if there is one. `seconds` is how
  // long that worker is expected to take to deliver it.
  std::optional<Choice> Issue(int64_t worker, double now, double seconds);

  // Takes a result that passed CheckResult. The first copy back wins.
  // `keeper` is the worker that has kept its states, if one has.
  void Accept(UnitKey key, proto::UnitResult result, double busy_seconds,
              std::optional<int64_t> keeper);

  // Records that `worker` will not deliver this unit. Returns whether it has to be handed out
  // again.
  bool Release(UnitKey key, int64_t worker, bool suspect);

  // Treats `worker`'s copy of this unit as late. Its result is still accepted if it arrives first.
  void StopWaitingFor(UnitKey key, int64_t worker);

  // Records that the unit failed in a child process of `worker`. One failure could be the machine's
  // fault, so the job fails only when a second worker reports it, or the only worker reports it
  // again.
  void RecordIsolatedFailure(UnitKey key, int64_t worker, bool is_only_worker,
                             const std::string& reason);

  [[nodiscard]] int64_t id() const { return id_; }
  [[nodiscard]] const std::shared_ptr<const rollout::TaskSpec>& task_spec() const {
    return task_spec_;
  }
  Rounds& rounds() { return rounds_; }
  [[nodiscard]] const absl::Status& failure() const { return failure_; }
  // The average time of a unit over all workers, which is the estimate for a worker that has not
  // run one yet.
  [[nodiscard]] double unit_seconds() const { return unit_seconds_.value_or(1); }

  [[nodiscard]] const SharedMessage& model() const { return model_; }
  [[nodiscard]] const SharedMessage& opening() const { return opening_; }
  [[nodiscard]] const SharedMessage& version(int64_t number) const { return versions_.at(number); }

  // The job's tag in start-time fair queueing, in seconds. The job with the lowest tag goes next,
  // and each unit that is issued raises the tag by unit_seconds().
  double start_tag = 0;

 private:
  struct Copy {
    int64_t worker;
    double due;
    bool awaited = true;
  };
  struct OpenUnit {
    std::vector<Copy> copies;
    bool suspect = false;
    std::optional<int64_t> failed_on_worker;
  };

  [[nodiscard]] std::optional<UnitKey> FindLate(int64_t worker, double now, double seconds) const;
  [[nodiscard]] std::optional<UnitKey> FindReady(int64_t worker) const;

  int64_t id_;
  std::shared_ptr<const rollout::TaskSpec> task_spec_;
  Rounds rounds_;
  Listener listener_;
  SharedMessage model_;
  SharedMessage opening_;
  std::map<int64_t, SharedMessage> versions_;
  // The units that have been issued at least once and have no accepted result yet.
  std::map<UnitKey, OpenUnit> open_;
  // For each unit that has not been issued yet, the worker that has its states; and the reverse.
  std::map<UnitKey, int64_t> keepers_;
  std::set<std::pair<int64_t, UnitKey>> kept_;
  std::optional<double> unit_seconds_;
  absl::Status failure_;
};

// Adds a duration to an exponential moving average. The first duration becomes the average.
void UpdateMovingAverage(double seconds, std::optional<double>& estimate);

}  // namespace landfall::learner

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "learner/fleet/rounds.h"
#include "proto/fleet.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// Built once and sent to many workers.
using SharedMessage = std::shared_ptr<const proto::LearnerMessage>;

// One experiment as the fleet sees it: which of its units are out, with whom, and which to hand out
// next. Times are seconds on the dispatcher's clock. Not thread-safe.
class FleetJob {
 public:
  struct Choice {
    UnitKey key;
    // Another worker has it too, but is late with it.
    bool duplicate = false;
    bool suspect = false;
  };

  FleetJob(int64_t id, std::shared_ptr<const rollout::TaskSpec> task_spec, Rounds rounds);

  void Publish(const proto::PolicyVersion& version);

  // Gives `worker`, which would be done in `seconds`, the unit that the next update needs most.
  std::optional<Choice> Issue(int64_t worker, double now, double seconds);

  // Takes a result that passed CheckResult. The first copy back wins.
  void Accept(UnitKey key, proto::UnitResult result, double busy_seconds);

  // `worker` will not deliver this unit. Returns whether it has to be handed out again.
  bool Release(UnitKey key, int64_t worker, bool suspect);

  // `worker` may yet deliver this unit, but nobody is to wait for it.
  void StopWaitingFor(UnitKey key, int64_t worker);

  // The unit failed alone in a child process of `worker`. The job fails when a second worker says
  // so, or the only one does again: one crash could be the machine's doing.
  void Accuse(UnitKey key, int64_t worker, bool is_only_worker, const std::string& reason);

  [[nodiscard]] int64_t id() const { return id_; }
  [[nodiscard]] const rollout::TaskSpec& task_spec() const { return *task_spec_; }
  Rounds& rounds() { return rounds_; }
  [[nodiscard]] const absl::Status& failure() const { return failure_; }
  // What a unit takes on a worker that has not run one yet.
  [[nodiscard]] double unit_seconds() const { return unit_seconds_.value_or(1); }

  [[nodiscard]] const SharedMessage& model() const { return model_; }
  [[nodiscard]] const SharedMessage& opening() const { return opening_; }
  [[nodiscard]] const SharedMessage& version(int64_t number) const { return versions_.at(number); }

  // For sharing the fleet fairly: the job whose tag is lowest goes next, and each unit raises it by
  // what the unit costs.
  double share_tag = 0;

 private:
  struct Copy {
    int64_t worker;
    double due;
    bool awaited = true;
  };
  struct OpenUnit {
    std::vector<Copy> copies;
    bool suspect = false;
    std::optional<int64_t> accuser;
  };

  [[nodiscard]] std::optional<UnitKey> FindLate(int64_t worker, double now, double seconds) const;

  int64_t id_;
  std::shared_ptr<const rollout::TaskSpec> task_spec_;
  Rounds rounds_;
  SharedMessage model_;
  SharedMessage opening_;
  std::map<int64_t, SharedMessage> versions_;
  // Issued at least once and not yet back.
  std::map<UnitKey, OpenUnit> open_;
  std::optional<double> unit_seconds_;
  absl::Status failure_;
};

// Folds a new duration into a running estimate.
void Blend(double seconds, std::optional<double>& estimate);

}  // namespace landfall::learner

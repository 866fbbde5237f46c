#include "learner/fleet/fleet_job.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/sha256.h"

namespace landfall::learner {
namespace {

constexpr int kMostCopies = 3;
// A unit is duplicated only if that is expected to halve the wait, so that the jitter of a healthy
// fleet causes few duplicates.
constexpr double kLateFactor = 2;
constexpr double kLateSlackS = 0.01;

SharedMessage ModelMessage(const proto::Bundle& bundle) {
  auto message = std::make_shared<proto::LearnerMessage>();
  proto::ModelFiles& model = *message->mutable_model_files();
  *model.mutable_files() = bundle.files();
  std::string digests;
  for (const proto::BundleFile& file : bundle.files())
    absl::StrAppend(&digests, Sha256(file.path()), Sha256(file.contents()));
  model.set_sha256(Sha256Hex(digests));
  return message;
}

}  // namespace

void UpdateMovingAverage(double seconds, std::optional<double>& estimate) {
  estimate = estimate ? *estimate + 0.3 * (seconds - *estimate) : seconds;
}

FleetJob::FleetJob(int64_t id, std::shared_ptr<const rollout::TaskSpec> task_spec, Rounds rounds,
                   Listener listener)
    : id_(id),
      task_spec_(std::move(task_spec)),
      rounds_(std::move(rounds)),
      listener_(std::move(listener)),
      model_(ModelMessage(task_spec_->bundle)) {
  auto message = std::make_shared<proto::LearnerMessage>();
  proto::OpenJob& opening = *message->mutable_open_job();
  opening.set_job(id);
  *opening.mutable_experiment() = task_spec_->experiment();
  opening.set_model_sha256(model_->model_files().sha256());
  opening_ = std::move(message);
}

void FleetJob::Publish(const proto::PolicyVersion& version) {
  auto message = std::make_shared<proto::LearnerMessage>();
  proto::JobVersion& published = *message->mutable_job_version();
  published.set_job(id_);
  published.set_oldest_needed(rounds_.OldestNeededVersion());
  *published.mutable_version() = version;
  versions_.erase(versions_.begin(), versions_.lower_bound(published.oldest_needed()));
  versions_[version.number()] = std::move(message);
  rounds_.Publish(version.number());
}

// Finds a unit to duplicate on `worker`. A unit is late if every worker that has it is slow or
// overdue. A copy that is overdue by some time is expected to take that much longer again. Only
// units of an earlier round than the next ready unit delay training, so no others are duplicated.
std::optional<UnitKey> FleetJob::FindLate(int64_t worker, double now, double seconds) const {
  const std::set<UnitKey>& ready = rounds_.ready();
  const auto is_late = [&](const Copy& copy) {
    return copy.worker != worker &&
           (!copy.awaited || std::abs(copy.due - now) > kLateFactor * seconds + kLateSlackS);
  };
  for (const auto& [key, unit] : open_) {
    if (!ready.empty() && key.round >= ready.begin()->round) break;
    if (!unit.copies.empty() && std::ranges::count_if(unit.copies, &Copy::awaited) < kMostCopies &&
        std::ranges::all_of(unit.copies, is_late))
      return key;
  }
  return std::nullopt;
}

// Finds a unit of the earliest round, if possible one whose states the worker has kept. Another
// worker's is taken from the end, since that worker would come to it last.
std::optional<UnitKey> FleetJob::FindReady(int64_t worker) const {
  const std::set<UnitKey>& ready = rounds_.ready();
  if (ready.empty()) return std::nullopt;
  const UnitKey first = *ready.begin();
  if (!keepers_.contains(first)) return first;
  const auto own = kept_.lower_bound({worker, first});
  if (own != kept_.end() && own->first == worker && own->second.round == first.round)
    return own->second;
  return *std::prev(ready.lower_bound({first.round + 1, 0}));
}

std::optional<FleetJob::Choice> FleetJob::Issue(int64_t worker, double now, double seconds) {
  if (!failure_.ok()) return std::nullopt;
  const std::optional<UnitKey> late = FindLate(worker, now, seconds);
  const std::optional<UnitKey> key = late ? late : FindReady(worker);
  if (!key) return std::nullopt;
  rounds_.Take(*key);
  const auto keeper = keepers_.extract(*key);
  if (keeper) kept_.erase({keeper.mapped(), *key});
  OpenUnit& unit = open_[*key];
  unit.copies.push_back({worker, now + seconds});
  return Choice{*key, late.has_value(), unit.suspect, keeper && keeper.mapped() == worker};
}

void FleetJob::Accept(UnitKey key, proto::UnitResult result, double busy_seconds,
                      std::optional<int64_t> keeper) {
  if (!rounds_.Awaits(key)) return;
  if (!open_.at(key).suspect) UpdateMovingAverage(busy_seconds, unit_seconds_);
  open_.erase(key);
  const SharedTrajectory trajectory = rounds_.Accept(key, std::move(result));
  if (listener_) listener_(key, trajectory);
  if (!keeper) return;
  const UnitKey next{key.round + 1, key.shard};
  keepers_.emplace(next, *keeper);
  kept_.emplace(*keeper, next);
}

bool FleetJob::Release(UnitKey key, int64_t worker, bool suspect) {
  const auto found = open_.find(key);
  if (found == open_.end()) return false;
  OpenUnit& unit = found->second;
  std::erase_if(unit.copies, [worker](const Copy& copy) { return copy.worker == worker; });
  unit.suspect = unit.suspect || suspect;
  if (unit.copies.empty()) rounds_.GiveBack(key);
  return unit.copies.empty();
}

void FleetJob::StopWaitingFor(UnitKey key, int64_t worker) {
  const auto found = open_.find(key);
  if (found == open_.end()) return;
  for (Copy& copy : found->second.copies) {
    if (copy.worker == worker) copy.awaited = false;
  }
}

void FleetJob::RecordIsolatedFailure(UnitKey key, int64_t worker, bool is_only_worker,
                                     const std::string& reason) {
  const std::optional<int64_t> earlier = std::exchange(open_.at(key).failed_on_worker, worker);
  if (!earlier || (earlier == worker && !is_only_worker)) return;
  failure_.Update(
      absl::AbortedError(absl::StrCat("shard ", key.shard, " cannot run round ", key.round,
                                      ", even alone in a process: ", reason)));
}

}  // namespace landfall::learner

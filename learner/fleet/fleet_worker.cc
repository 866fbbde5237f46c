#include "learner/fleet/fleet_worker.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/rpc/settings.h"

namespace landfall::learner {
namespace {

constexpr size_t kLongestName = 80;

proto::ModelFiles HashOnly(const std::string& sha256) {
  proto::ModelFiles model;
  model.set_sha256(sha256);
  return model;
}

}  // namespace

FleetWorker::FleetWorker(int64_t id, const proto::Hello& hello, const std::string& address,
                         WorkerLink& link, telemetry::Metrics& metrics, double now)
    : link_(link),
      capacity_(hello.capacity()),
      joined_(now),
      series_(metrics, {{"worker", PrintableText(hello.name(), kLongestName)},
                        {"stream", absl::StrCat(id)}}),
      samples_(series_.Counter("fleet_worker_samples_total", "Samples that a worker delivered.")),
      busy_seconds_(series_.Counter("fleet_worker_busy_seconds_total",
                                    "A worker's time in units, summed over its threads.")) {
  info_.set_id(id);
  info_.set_name(PrintableText(hello.name(), kLongestName));
  info_.set_address(address);
  info_.set_software_version(PrintableText(hello.software_version(), kLongestName));
  info_.set_threads(hello.threads());
  series_.Gauge("fleet_worker_threads", "A worker's threads.").Set(hello.threads());
  for (const std::string& sha256 : hello.cached_models()) models_.Add(HashOnly(sha256));
  auto welcome = std::make_shared<proto::LearnerMessage>();
  welcome->mutable_welcome();
  link_.Send(std::move(welcome));
}

int FleetWorker::idle_threads() const {
  return std::max(0, info_.threads() - static_cast<int>(assignments_.size()));
}

double FleetWorker::ExpectedSeconds(const FleetJob& job, double now) const {
  const auto known = jobs_.find(job.id());
  const double pace = (known != jobs_.end() ? known->second.unit_seconds : std::nullopt)
                          .value_or(job.unit_seconds());
  // The fraction spreads units over workers that could all start them at once.
  const double ahead = static_cast<double>(assignments_.size()) / info_.threads();
  const double overdue =
      assignments_.empty() ? 0 : std::max(0.0, now - assignments_.begin()->second.due);
  return pace * (1 + (ahead < 1 ? ahead / 100 : ahead)) + overdue;
}

void FleetWorker::Assign(FleetJob& job, const FleetJob::Choice& choice, double now, double due) {
  auto message = std::make_shared<proto::LearnerMessage>();
  proto::Assignment& assignment = *message->mutable_assignment();
  assignment.set_id(next_assignment_++);
  assignment.set_job(job.id());
  assignment.set_suspect(choice.suspect);
  assignment.set_has_kept_states(choice.has_kept_states);
  *assignment.mutable_unit() = job.rounds().UnitOf(choice.key, !choice.has_kept_states);

  if (!jobs_.contains(job.id())) {
    const std::string& model = job.model()->model_files().sha256();
    if (models_.Find(model) == nullptr) {
      models_.Add(HashOnly(model));
      link_.Send(job.model());
    }
    link_.Send(job.opening());
  }
  std::set<int64_t>& versions = jobs_[job.id()].versions;
  versions.erase(versions.begin(), versions.lower_bound(job.rounds().OldestNeededVersion()));
  const int64_t version = assignment.unit().policy_version();
  if (versions.insert(version).second) link_.Send(job.version(version));
  assignments_.emplace(assignment.id(), Assignment{job.id(), choice.key, choice.suspect, now, due});
  link_.Send(std::move(message));
}

std::optional<FleetWorker::Assignment> FleetWorker::Finish(const proto::Completion& completion) {
  const auto node = assignments_.extract(completion.assignment());
  if (node.empty()) return std::nullopt;
  const Assignment& assignment = node.mapped();
  if (completion.capacity() > 0)
    capacity_ = std::clamp(completion.capacity(), info_.threads(), rpc::kMostCapacity);
  busy_seconds_.Increment(completion.busy_seconds());
  if (completion.has_result()) {
    const int64_t samples = std::ssize(completion.result().trajectory().outcomes());
    info_.set_completed_units(info_.completed_units() + 1);
    info_.set_samples(info_.samples() + samples);
    samples_.Increment(static_cast<double>(samples));
    // A child process's start-up says nothing about the worker's pace.
    const auto known = jobs_.find(assignment.job);
    if (known != jobs_.end() && !assignment.suspect)
      UpdateMovingAverage(completion.busy_seconds(), known->second.unit_seconds);
  }
  return assignment;
}

void FleetWorker::CloseJob(int64_t job) {
  if (jobs_.erase(job) == 0) return;
  auto message = std::make_shared<proto::LearnerMessage>();
  message->mutable_close_job()->set_job(job);
  link_.Send(std::move(message));
}

proto::WorkerInfo FleetWorker::Describe(double now) const {
  const double seconds = std::max(now - joined_, 1e-3);
  proto::WorkerInfo info = info_;
  info.set_open_units(static_cast<int>(assignments_.size()));
  info.set_connected_seconds(seconds);
  info.set_samples_per_second(static_cast<double>(info.samples()) / seconds);
  info.set_busy_share(std::min(1.0, busy_seconds_.Value() / (seconds * info.threads())));
  return info;
}

}  // namespace landfall::learner

#include "learner/training/trainer.h"

#include <chrono>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/store/run_state.h"
#include "learner/training/executor_choice.h"
#include "learner/training/open_run.h"
#include "policy/file/policy_file.h"
#include "task/rollout/checkpoint_migration.h"

namespace landfall::learner {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr double kThroughputWindowS = 10;
constexpr absl::Duration kPollInterval = absl::Milliseconds(100);
constexpr int kMostWastedUpdates = 10;
constexpr size_t kAuditedEpisodes = 20;

}  // namespace

absl::StatusOr<std::unique_ptr<Trainer>> Trainer::Create(
    std::shared_ptr<const rollout::TaskSpec> task_spec, const store::RunFolder& folder,
    proto::Checkpoint checkpoint, Resources resources, Identity identity) {
  rollout::MigrateCheckpoint(*task_spec, checkpoint);
  if (checkpoint.state_layout() != task_spec->state_layout && !checkpoint.shard_states().empty()) {
    LOG(INFO) << identity.log_prefix
              << "another release wrote the checkpoint, so the episodes that were under way start "
                 "afresh";
    checkpoint.clear_shard_states();
  }
  if (!CheckpointFits(*task_spec, checkpoint)) {
    return absl::InvalidArgumentError(absl::StrCat("the checkpoint does not fit ",
                                                   folder.experiment_file().string(),
                                                   "; if that file was edited, undo the change"));
  }
  ABSL_ASSIGN_OR_RETURN(ppo::Executor executor,
                        ChooseExecutor(*task_spec, checkpoint,
                                       std::bind_front(&ThreadPool::ParallelFor, &resources.pool),
                                       identity.log_prefix));
  ABSL_ASSIGN_OR_RETURN(
      CurveLog curves, CurveLog::Open(folder, CurvesOf(*task_spec), checkpoint.totals().samples()));
  const proto::LearnerState learner = std::move(*checkpoint.mutable_learner());
  std::unique_ptr<Trainer> trainer(new Trainer(std::move(task_spec), folder, std::move(checkpoint),
                                               std::move(resources), std::move(identity),
                                               std::move(curves), std::move(executor)));
  ABSL_RETURN_IF_ERROR(trainer->agent_.Load(learner));
  return trainer;
}

Trainer::Trainer(std::shared_ptr<const rollout::TaskSpec> task_spec, store::RunFolder folder,
                 proto::Checkpoint checkpoint, Resources resources, Identity identity,
                 CurveLog curves, ppo::Executor executor)
    : task_spec_(std::move(task_spec)),
      plan_(task_spec_->experiment()),
      folder_(std::move(folder)),
      resources_(std::move(resources)),
      identity_(std::move(identity)),
      curves_(std::move(curves)),
      metrics_(resources_.metrics, identity_.id, *task_spec_),
      team_(resources_.make_team({task_spec_, identity_.log_prefix, metrics_.redone_updates()})),
      totals_(checkpoint.totals()),
      agent_(*task_spec_, std::move(executor)),
      curriculum_(task_spec_->curriculum_spec, task_spec_->experiment().curriculum().adr(),
                  plan_.envs, checkpoint.curriculum()),
      versions_(checkpoint.versions().begin(), checkpoint.versions().end()),
      weights_sha256_(checkpoint.weights_sha256()),
      warm_start_sha256_(checkpoint.warm_start_sha256()),
      best_(checkpoint.has_best() ? std::optional(checkpoint.best()) : std::nullopt),
      usage_(resources_.dispatcher.Usage()),
      exploits_(task_spec_->experiment().audit(), kAuditedEpisodes),
      stalls_(curriculum_.tracks().size(), StallWatch(plan_.budget)),
      origin_(Clock::now() -
              std::chrono::duration_cast<Clock::duration>(Seconds(totals_.wall_seconds()))),
      recent_{totals_} {
  for (std::string& states : *checkpoint.mutable_shard_states()) {
    states_.push_back(std::make_shared<const std::string>(std::move(states)));
  }
  states_.resize(plan_.shards());
  saved_ = Summarize();
  // Otherwise a resumed run would show as a new one until its next update.
  ShowIdleMetrics();
}

proto::Summary Trainer::Run(const Poll& poll) {
  const int64_t job = resources_.dispatcher.Open(task_spec_, totals_.updates(), states_,
                                                 std::bind_front(&Team::Anticipate, team_.get()));
  const absl::Status status = Train(job, poll);
  resources_.dispatcher.Close(job);
  const bool stopped = absl::IsCancelled(status);
  if (!stopped) failure_ = status;
  if (totals_.updates() != saved_.updates()) failure_.Update(SaveCheckpoint());

  proto::Summary summary = saved_;
  summary.set_state(NameOf(stopped ? store::RunState::kStopped : store::RunState::kSucceeded));
  if (summary.wall_seconds() > 0) {
    summary.set_samples_per_second(static_cast<double>(summary.samples()) / summary.wall_seconds());
  }
  if (failure_.ok()) failure_ = folder_.WriteSummary(summary);
  if (!failure_.ok()) {
    summary.set_state(NameOf(store::RunState::kFailed));
    summary.set_error(failure_.message());
    folder_.WriteSummary(summary).IgnoreError();
  }
  return summary;
}

absl::Status Trainer::Train(int64_t job, const Poll& poll) {
  Dispatcher& fleet = resources_.dispatcher;
  ABSL_RETURN_IF_ERROR(folder_.WriteSummary(Summarize()));
  for (const proto::PolicyVersion& version : versions_) fleet.Publish(job, version);
  // Handing a version to many workers takes long, and with lag the next update need not wait for
  // it.
  ThreadPool publisher(1);
  Clock::time_point saved_at = Clock::now();
  while (totals_.updates() < plan_.updates()) {
    const Clock::time_point polled_at = Clock::now();
    const bool has_workers = fleet.HasWorkers();
    ABSL_RETURN_IF_ERROR(poll(Summarize()));
    ABSL_ASSIGN_OR_RETURN(std::optional<Round> round, fleet.AwaitRound(job, kPollInterval));
    if (round) {
      ABSL_ASSIGN_OR_RETURN(const UpdateReport report, Update(*round));
      // The round is freed there too.
      publisher.Schedule([&fleet, job, version = versions_.back(), spent = *std::move(round)] {
        fleet.Publish(job, version);
      });
      metrics_.Show(report);
      ABSL_RETURN_IF_ERROR(curves_.Add(report));
      ABSL_RETURN_IF_ERROR(CheckHealth(report.stats));
    } else if (!has_workers) {
      // Time without workers is not training time.
      origin_ += Clock::now() - polled_at;
      ShowIdleMetrics();
    }
    // Checkpoints go by the real time, so that a run saves its last update while it has no workers.
    const Clock::time_point now = Clock::now();
    const bool is_due = Seconds(now - saved_at).count() >= resources_.checkpoint_interval_s ||
                        totals_.updates() == plan_.teacher_updates;
    if (totals_.updates() != saved_.updates() && is_due) {
      ABSL_RETURN_IF_ERROR(SaveCheckpoint());
      ABSL_RETURN_IF_ERROR(folder_.WriteSummary(Summarize()));
      saved_at = now;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<UpdateReport> Trainer::Update(const Round& round) {
  const double begun = Seconds(Clock::now() - origin_).count();
  UpdateReport report{.wait_seconds = begun - totals_.wall_seconds()};
  ABSL_ASSIGN_OR_RETURN(report.stats, team_->Learn(agent_, round.trajectories, totals_.updates()));
  report.sum_wait_seconds = team_->usage().wait_seconds;
  report.learner_threads = resources_.pool.threads() + 1 + team_->usage().other_threads;
  if (const int64_t update = totals_.updates();
      update > 0 && plan_.PhaseOf(update) != plan_.PhaseOf(update - 1)) {
    const bool distils = plan_.PhaseOf(update) == rollout::Phase::kDistillation;
    LOG(INFO) << identity_.log_prefix << (distils ? "the student takes over" : "fine-tuning begins")
              << " after " << WithCommas(totals_.samples()) << " samples";
    if (distils) best_.reset();
  }
  totals_.set_updates(totals_.updates() + 1);
  totals_.set_samples(totals_.samples() + plan_.batch_samples());
  totals_.set_undone_updates(totals_.undone_updates() + (report.stats.undone ? 1 : 0));
  CountEpisodes(round);
  report.episodes = AverageEpisodes(*task_spec_, round.results);
  AdvanceCurriculum();
  WarnOfStalls();
  WarnOfExploits();
  states_ = round.states;
  AddVersion();
  NoteTime();
  report.summary = Summarize();
  report.conditions = versions_.back().conditions();
  report.audit = exploits_.Median();
  report.learning_rate = agent_.learning_rate();
  report.action_std = agent_.MeanActionStd();
  report.update_seconds = totals_.wall_seconds() - begun;
  const FleetUsage before = std::exchange(usage_, resources_.dispatcher.Usage());
  report.worker_wait_share =
      (usage_.idle_seconds - before.idle_seconds) / (usage_.thread_seconds - before.thread_seconds);
  return report;
}

void Trainer::AdvanceCurriculum() {
  const std::vector<int> before = curriculum_.progress().stages;
  curriculum_.Advance();
  const std::vector<int> after = curriculum_.progress().stages;
  for (int i = 0; i < std::ssize(after); ++i) {
    if (after[i] == before[i]) continue;
    LOG(INFO) << identity_.log_prefix << (after[i] > before[i] ? "reached" : "went back to")
              << " stage " << after[i] << (i > 0 ? " of " : "")
              << task_spec_->curriculum_spec.tracks(i).name() << " after "
              << WithCommas(totals_.samples()) << " samples";
  }
}

void Trainer::WarnOfStalls() {
  // A student need not beat its teacher.
  if (WindowMayHoldTeachersEpisodes()) std::ranges::fill(stalls_, StallWatch(plan_.budget));
  for (size_t i = 0; i < stalls_.size(); ++i) {
    if (const auto stall = stalls_[i].Check(curriculum_.tracks()[i], totals_.samples()))
      LOG(WARNING) << identity_.log_prefix << *stall;
  }
}

void Trainer::WarnOfExploits() {
  if (!exploits_.is_full()) return;
  const std::vector<std::string> warnings = exploits_.Warnings();
  // Warn once, and again only if the number of warnings grows.
  if (warnings.size() <= exploit_warnings_) return;
  exploit_warnings_ = warnings.size();
  for (const std::string& warning : warnings) LOG(WARNING) << identity_.log_prefix << warning;
}

void Trainer::CountEpisodes(const Round& round) {
  for (const proto::UnitResult& result : round.results) {
    for (const proto::EpisodeRecord& episode : result.episodes()) {
      curriculum_.Add(episode);
      exploits_.Add(episode);
      totals_.set_episodes(totals_.episodes() + 1);
      if (episode.ending() == proto::EpisodeRecord::DIVERGED) NoteDivergence(result, episode);
    }
  }
}

// `states_` and `versions_` must still be those that the round began with.
void Trainer::NoteDivergence(const proto::UnitResult& result, const proto::EpisodeRecord& episode) {
  LOG_IF(WARNING, totals_.diverged_episodes() == 0)
      << identity_.log_prefix
      << "an episode's physics diverged or a term was not finite, so the episode is left out of "
         "the "
      << "update; `landfall diagnose RUN` replays it";
  totals_.set_diverged_episodes(totals_.diverged_episodes() + 1);
  if (std::exchange(has_saved_divergence_, true)) return;
  proto::Divergence divergence;
  proto::Unit& unit = *divergence.mutable_unit();
  unit.set_round(result.round());
  unit.set_shard(result.shard());
  if (states_[result.shard()] != nullptr) unit.set_states(*states_[result.shard()]);
  divergence.set_state_layout(task_spec_->state_layout);
  *divergence.mutable_version() = versions_.front();
  divergence.set_env(episode.env());
  const absl::Status written = folder_.WriteDivergence(divergence);
  LOG_IF(WARNING, !written.ok()) << identity_.log_prefix << written.message();
}

absl::Status Trainer::CheckHealth(const ppo::UpdateStats& stats) {
  if (stats.undone) {
    LOG(WARNING) << identity_.log_prefix << "update " << totals_.updates()
                 << " was not finite and was undone";
  }
  wasted_updates_in_a_row_ = stats.undone || stats.samples == 0 ? wasted_updates_in_a_row_ + 1 : 0;
  if (wasted_updates_in_a_row_ < kMostWastedUpdates) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat(
      "nothing was learned in ", kMostWastedUpdates, " updates in a row: ",
      stats.undone
          ? "the updates were not finite; look for a very large reward weight or learning rate"
          : "every episode diverged; `landfall diagnose RUN` shows why"));
}

void Trainer::AddVersion() {
  proto::PolicyVersion& version = versions_.emplace_back();
  version.set_number(totals_.updates());
  // With large networks and many learners, these two are much of what is left of an update.
  resources_.pool.ParallelFor(2, [&](int task) {
    if (task == 0) version.set_policy(policy::EncodePolicy(agent_.CurrentPolicy()));
    if (task == 1) weights_sha256_ = agent_.WeightsSha256();
  });
  *version.mutable_conditions() =
      task::TrainingConditions(task_spec_->curriculum_spec, curriculum_.progress());
  while (versions_.front().number() < plan_.VersionOf(totals_.updates())) versions_.pop_front();
}

void Trainer::NoteTime() {
  totals_.set_wall_seconds(Seconds(Clock::now() - origin_).count());
  recent_.push_back(totals_);
  while (recent_.size() > 2 &&
         totals_.wall_seconds() - recent_[1].wall_seconds() > kThroughputWindowS) {
    recent_.pop_front();
  }
}

void Trainer::ShowIdleMetrics() const {
  metrics_.Show({.summary = Summarize(),
                 .conditions = versions_.back().conditions(),
                 .follows_update = false});
}

bool Trainer::WindowMayHoldTeachersEpisodes() const {
  const int64_t rounds = totals_.updates() - plan_.teacher_updates;
  if (plan_.teacher_updates == 0 || rounds <= 0) return false;
  // An episode is counted at most one episode length after it starts, and each environment starts
  // at least one episode per length. So this many lengths refill the window.
  const proto::Experiment& experiment = task_spec_->experiment();
  const double lengths =
      1 + std::ceil(1.0 * experiment.curriculum().window_episodes() / plan_.envs);
  return static_cast<double>((rounds - plan_.lag - 1) * plan_.steps) *
             task_spec_->controller.period_s <
         lengths * experiment.episode().length_s();
}

void Trainer::UpdateBest() {
  if (WindowMayHoldTeachersEpisodes()) return;
  if (curriculum_.main().window_episodes() <
      task_spec_->experiment().curriculum().window_episodes())
    return;
  proto::Score score;
  score.set_samples(totals_.samples());
  score.set_stage(curriculum_.main().stage());
  score.set_success_rate(curriculum_.main().success_rate());
  score.set_mean_return(curriculum_.main().mean_return());
  const auto [stages, steps, motion_failure_rates] = curriculum_.progress();
  score.set_further_steps(std::accumulate(stages.begin() + 1, stages.end(), 0) +
                          std::accumulate(steps.begin(), steps.end(), 0));
  const auto rank = [](const proto::Score& of) {
    return std::tuple(of.stage(), of.further_steps(), of.success_rate(), of.mean_return());
  };
  if (!best_ || rank(score) >= rank(*best_)) best_ = score;
}

absl::Status Trainer::SaveCheckpoint() {
  UpdateBest();
  proto::Checkpoint checkpoint;
  if (best_) *checkpoint.mutable_best() = *best_;
  *checkpoint.mutable_totals() = totals_;
  *checkpoint.mutable_learner() = agent_.Save();
  *checkpoint.mutable_curriculum() = curriculum_.Save();
  checkpoint.mutable_versions()->Assign(versions_.begin(), versions_.end());
  for (const ShardStates& states : states_) checkpoint.add_shard_states(*states);
  checkpoint.set_state_layout(task_spec_->state_layout);
  checkpoint.set_teacher_samples(plan_.teacher_updates * plan_.batch_samples());
  checkpoint.set_weights_sha256(weights_sha256_);
  checkpoint.set_precision(NameOf(agent_.executor().precision));
  checkpoint.set_warm_start_sha256(warm_start_sha256_);
  ABSL_RETURN_IF_ERROR(folder_.WriteCheckpoint(checkpoint));
  saved_ = Summarize();
  has_saved_divergence_ = false;
  metrics_.NoteCheckpoint();
  return absl::OkStatus();
}

proto::Summary Trainer::Summarize() const {
  proto::Summary summary = FirstSummary(task_spec_->experiment());
  summary.set_state(NameOf(store::RunState::kRunning));
  summary.set_samples(totals_.samples());
  summary.set_updates(totals_.updates());
  summary.set_phase(NameOf(plan_.PhaseOf(std::max<int64_t>(0, totals_.updates() - 1))));
  summary.set_wall_seconds(totals_.wall_seconds());
  if (const double span = totals_.wall_seconds() - recent_.front().wall_seconds(); span > 0) {
    summary.set_samples_per_second(
        static_cast<double>(totals_.samples() - recent_.front().samples()) / span);
  }
  summary.set_stage(curriculum_.main().stage());
  summary.set_success_rate(curriculum_.main().success_rate());
  if (!curriculum_.main().is_at_last_stage())
    summary.set_promote_above(curriculum_.main().rules().promote_above());
  summary.set_mean_return(curriculum_.main().mean_return());
  summary.set_window_episodes(curriculum_.main().window_episodes());
  for (const task::Track& track : curriculum_.tracks().subspan(1))
    *summary.add_tracks() = track.Summarize(summary.stage(), summary.samples());
  summary.set_episodes(totals_.episodes());
  summary.set_diverged_episodes(totals_.diverged_episodes());
  summary.set_undone_updates(totals_.undone_updates());
  summary.set_weights_sha256(weights_sha256_);
  if (!warm_start_sha256_.empty()) summary.set_warm_start_sha256(warm_start_sha256_);
  summary.set_engine(NameOf(task_spec_->engine));
  summary.set_device(NameOf(agent_.executor().device));
  summary.set_precision(NameOf(agent_.executor().precision));
  summary.set_partitions(agent_.PartitionsOf(std::max<int64_t>(0, totals_.updates() - 1)).count);
  summary.set_learners(team_->usage().learners);
  return summary;
}

}  // namespace landfall::learner

#include "task/curriculum/curriculum.h"

#include <algorithm>
#include <span>
#include <utility>

#include "task/curriculum/motion_starts.h"

namespace landfall::task {
namespace {

// Bounds for validating a saved state: far above any real run's counts, and below an overflow.
constexpr int64_t kMostSamples = int64_t{1} << 56;
constexpr int64_t kMostCounted = 2'000'000'000;
// Episodes that run side by side meet the same policies, so their returns cannot rise from one to
// the next. A plateau therefore spans at least this many episodes of each environment.
constexpr int kPlateauGenerations = 3;
// A bin of a motion clip remembers about its last 500 episodes.
constexpr double kMotionDecay = 0.998;

}  // namespace

Curriculum::Curriculum(CurriculumSpec curriculum_spec, proto::Adr adr, int envs,
                       const proto::CurriculumState& state)
    : curriculum_spec_(std::move(curriculum_spec)),
      adr_(std::move(adr)),
      widenings_(state.widenings().begin(), state.widenings().end()),
      waiting_(state.waiting().begin(), state.waiting().end()),
      running_since_(state.running_since().begin(), state.running_since().end()),
      motion_visits_(state.motion_visits().begin(), state.motion_visits().end()),
      motion_failures_(state.motion_failures().begin(), state.motion_failures().end()) {
  for (int i = 0; i < curriculum_spec_.tracks_size(); ++i) {
    CurriculumSpec::Track& rules = *curriculum_spec_.mutable_tracks(i);
    if (rules.plateau_episodes() > 0)
      rules.set_plateau_episodes(std::max(rules.plateau_episodes(), kPlateauGenerations * envs));
    tracks_.emplace_back(
        rules, state.tracks().empty() ? proto::CurriculumState::Track() : state.tracks(i));
  }
  widenings_.resize(curriculum_spec_.widenings_size());
  running_since_.resize(envs);
  motion_visits_.resize(curriculum_spec_.motion().bins());
  motion_failures_.resize(curriculum_spec_.motion().bins());
}

// Release 0.1 stored no names, so its tracks and bounds are matched by their order.
void Curriculum::WarmStart(const proto::CurriculumState& earlier) {
  for (int i = 0; i < curriculum_spec_.tracks_size(); ++i) {
    const CurriculumSpec::Track& rules = curriculum_spec_.tracks(i);
    for (int k = 0; k < earlier.tracks_size(); ++k) {
      const std::string& name = earlier.tracks(k).name();
      if (name.empty() ? k != i : name != rules.name()) continue;
      proto::CurriculumState::Track state;
      state.set_stage(std::clamp(earlier.tracks(k).stage(), 0, rules.stages_size() - 1));
      tracks_[i] = Track(rules, state);
    }
  }
  for (int i = 0; i < curriculum_spec_.widenings_size(); ++i) {
    const proto::Bound& bound = curriculum_spec_.widenings(i).bound();
    for (int k = 0; k < earlier.widenings_size(); ++k) {
      const proto::CurriculumState::Widening& reached = earlier.widenings(k);
      if (reached.key() == curriculum_spec_.keys(bound.setting()) && reached.high() == bound.high())
        widenings_[i].set_step(StepWithin(i, reached.value()));
      if (reached.key().empty() && k == i && earlier.widenings_size() == std::ssize(widenings_))
        widenings_[i].set_step(std::clamp(reached.step(), 0, curriculum_spec_.widening_steps()));
    }
  }
}

int Curriculum::StepWithin(int widening, double value) const {
  constexpr double kRounding = 1e-9;
  const double outwards = curriculum_spec_.widenings(widening).bound().high() ? 1 : -1;
  int step = 0;
  while (step < curriculum_spec_.widening_steps() &&
         outwards * (BoundAt(curriculum_spec_, widening, step + 1) - value) <= kRounding)
    ++step;
  return step;
}

bool Curriculum::Fits(const CurriculumSpec& curriculum_spec, const proto::CurriculumState& state) {
  if (state.tracks().empty()) return state.ByteSizeLong() == 0;
  const auto is_below = [](int64_t value, int64_t end) { return value >= 0 && value < end; };
  const auto fits_track = [&](const auto& at, const auto& track) {
    return is_below(at.stage(), track.stages_size()) &&
           is_below(at.episodes_since_best(), kMostCounted);
  };
  const auto fits_widening = [&](const proto::CurriculumState::Widening& at) {
    return is_below(at.step(), curriculum_spec.widening_steps() + 1) &&
           is_below(at.episodes(), kMostCounted) && is_below(at.successes(), at.episodes() + 1);
  };
  const auto fits_episode = [&](const proto::EpisodeRecord& episode) {
    return is_below(episode.start_step(), kMostSamples / state.running_since_size()) &&
           episode.track_stages_size() == curriculum_spec.tracks_size() - 1 &&
           (!episode.has_pinned_bound() ||
            is_below(episode.pinned_bound(), curriculum_spec.widenings_size()));
  };
  const auto is_count = [](double count) { return count >= 0 && count < kMostCounted; };
  return !state.running_since().empty() && std::ranges::all_of(state.motion_visits(), is_count) &&
         std::ranges::all_of(state.motion_failures(), is_count) &&
         state.widenings_size() == curriculum_spec.widenings_size() &&
         std::ranges::equal(state.tracks(), curriculum_spec.tracks(), fits_track) &&
         std::ranges::all_of(state.widenings(), fits_widening) &&
         std::ranges::all_of(state.waiting(), fits_episode);
}

void Curriculum::Add(const proto::EpisodeRecord& episode) {
  running_since_[episode.env()] = episode.start_step() + episode.steps();
  if (episode.index() == 0) return;
  if (!motion_visits_.empty()) CountInMotion(episode);
  proto::EpisodeRecord& kept = waiting_.emplace_back();
  kept.set_start_step(episode.start_step());
  kept.set_env(episode.env());
  kept.set_success(episode.success());
  kept.set_total_reward(episode.total_reward());
  kept.set_stage(episode.stage());
  *kept.mutable_track_stages() = episode.track_stages();
  if (episode.has_pinned_bound()) kept.set_pinned_bound(episode.pinned_bound());
  kept.set_pinned_value(episode.pinned_value());
}

void Curriculum::Advance() {
  // Episodes that start at the same step are ordered by their environment.
  const auto start_of = [](const proto::EpisodeRecord& episode) {
    return std::pair(episode.start_step(), episode.env());
  };
  const auto oldest = std::ranges::min_element(running_since_);
  const std::pair oldest_running(*oldest, static_cast<int>(oldest - running_since_.begin()));
  const auto still_waiting = std::stable_partition(
      waiting_.begin(), waiting_.end(),
      [&](const proto::EpisodeRecord& episode) { return start_of(episode) < oldest_running; });
  std::ranges::sort(waiting_.begin(), still_waiting, {}, start_of);
  for (const proto::EpisodeRecord& episode : std::span(waiting_.begin(), still_waiting))
    episode.has_pinned_bound() ? CountPinned(episode) : Count(episode);
  waiting_.erase(waiting_.begin(), still_waiting);
}

void Curriculum::Count(const proto::EpisodeRecord& episode) {
  for (int i = 0; i < std::ssize(tracks_); ++i) {
    Track& track = tracks_[i];
    if (episode.start_step() * std::ssize(running_since_) < track.rules().after_samples()) continue;
    // A track that waits for a main stage is judged on that stage's episodes.
    const int first_main = track.rules().after_stage();
    const int begun_in = i == 0 ? episode.stage() : episode.track_stages(i - 1);
    if (begun_in == track.stage() && episode.stage() >= first_main)
      track.Count(episode, /*may_move=*/main().stage() >= first_main);
  }
}

void Curriculum::CountPinned(const proto::EpisodeRecord& episode) {
  proto::CurriculumState::Widening& widening = widenings_[episode.pinned_bound()];
  int step = widening.step();
  if (episode.pinned_value() != BoundAt(curriculum_spec_, episode.pinned_bound(), step)) return;
  widening.set_episodes(widening.episodes() + 1);
  widening.set_successes(widening.successes() + (episode.success() ? 1 : 0));
  if (widening.episodes() < adr_.window_episodes()) return;
  const double rate = static_cast<double>(widening.successes()) / widening.episodes();
  if (rate > adr_.widen_above()) ++step;
  if (rate < adr_.narrow_below()) --step;
  widening.Clear();
  widening.set_step(std::clamp(step, 0, curriculum_spec_.widening_steps()));
}

void Curriculum::CountInMotion(const proto::EpisodeRecord& episode) {
  const CurriculumSpec::Motion& motion = curriculum_spec_.motion();
  const int last = BinOf(motion, int64_t{episode.motion_start()} + episode.steps() - 1);
  for (int bin = BinOf(motion, episode.motion_start()); bin <= last; ++bin) {
    const bool fails =
        bin == last && episode.ending() != proto::EpisodeRecord::TIMED_OUT && !episode.success();
    motion_visits_[bin] = kMotionDecay * motion_visits_[bin] + 1;
    motion_failures_[bin] = kMotionDecay * motion_failures_[bin] + (fails ? 1 : 0);
  }
}

Progress Curriculum::progress() const {
  Progress progress;
  for (const Track& track : tracks_) progress.stages.push_back(track.stage());
  for (const auto& widening : widenings_) progress.steps.push_back(widening.step());
  for (size_t bin = 0; bin < motion_visits_.size(); ++bin)
    progress.motion_failure_rates.push_back(motion_failures_[bin] /
                                            std::max(1.0, motion_visits_[bin]));
  return progress;
}

proto::CurriculumState Curriculum::Save() const {
  proto::CurriculumState state;
  for (const Track& track : tracks_) *state.add_tracks() = track.Save();
  for (int i = 0; i < std::ssize(widenings_); ++i) {
    proto::CurriculumState::Widening& widening = *state.add_widenings() = widenings_[i];
    const proto::Bound& bound = curriculum_spec_.widenings(i).bound();
    widening.set_key(curriculum_spec_.keys(bound.setting()));
    widening.set_high(bound.high());
    widening.set_value(BoundAt(curriculum_spec_, i, widening.step()));
  }
  state.mutable_motion_visits()->Assign(motion_visits_.begin(), motion_visits_.end());
  state.mutable_motion_failures()->Assign(motion_failures_.begin(), motion_failures_.end());
  state.mutable_waiting()->Assign(waiting_.begin(), waiting_.end());
  state.mutable_running_since()->Assign(running_since_.begin(), running_since_.end());
  return state;
}

}  // namespace landfall::task

#include "learner/training/curriculum.h"

#include <algorithm>
#include <span>
#include <utility>

namespace landfall::learner {
namespace {

// Bounds for validating a saved state: far above any real run's counts, and below an overflow.
constexpr int64_t kMostSamples = int64_t{1} << 56;
constexpr int64_t kMostCounted = 2'000'000'000;

}  // namespace

Curriculum::Curriculum(task::CurriculumSpec curriculum_spec, proto::Adr adr, int envs,
                       const proto::CurriculumState& state)
    : curriculum_spec_(std::move(curriculum_spec)),
      adr_(std::move(adr)),
      widenings_(state.widenings().begin(), state.widenings().end()),
      waiting_(state.waiting().begin(), state.waiting().end()),
      running_since_(state.running_since().begin(), state.running_since().end()) {
  for (int i = 0; i < curriculum_spec_.tracks_size(); ++i) {
    tracks_.emplace_back(curriculum_spec_.tracks(i), state.tracks().empty()
                                                         ? proto::CurriculumState::Track()
                                                         : state.tracks(i));
  }
  widenings_.resize(curriculum_spec_.widenings_size());
  running_since_.resize(envs);
}

bool Curriculum::Fits(const task::CurriculumSpec& curriculum_spec,
                      const proto::CurriculumState& state) {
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
  return !state.running_since().empty() &&
         state.widenings_size() == curriculum_spec.widenings_size() &&
         std::ranges::equal(state.tracks(), curriculum_spec.tracks(), fits_track) &&
         std::ranges::all_of(state.widenings(), fits_widening) &&
         std::ranges::all_of(state.waiting(), fits_episode);
}

void Curriculum::Add(const proto::EpisodeRecord& episode) {
  running_since_[episode.env()] = episode.start_step() + episode.steps();
  if (episode.index() == 0) return;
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
  if (episode.pinned_value() != task::BoundAt(curriculum_spec_, episode.pinned_bound(), step))
    return;
  widening.set_episodes(widening.episodes() + 1);
  widening.set_successes(widening.successes() + (episode.success() ? 1 : 0));
  if (widening.episodes() < adr_.window_episodes()) return;
  const double rate = static_cast<double>(widening.successes()) / widening.episodes();
  if (rate > adr_.widen_above()) ++step;
  if (rate < adr_.narrow_below()) --step;
  widening.Clear();
  widening.set_step(std::clamp(step, 0, curriculum_spec_.widening_steps()));
}

task::Progress Curriculum::progress() const {
  task::Progress progress;
  for (const Track& track : tracks_) progress.stages.push_back(track.stage());
  for (const auto& widening : widenings_) progress.steps.push_back(widening.step());
  return progress;
}

proto::CurriculumState Curriculum::Save() const {
  proto::CurriculumState state;
  for (const Track& track : tracks_) *state.add_tracks() = track.Save();
  state.mutable_widenings()->Assign(widenings_.begin(), widenings_.end());
  state.mutable_waiting()->Assign(waiting_.begin(), waiting_.end());
  state.mutable_running_since()->Assign(running_since_.begin(), running_since_.end());
  return state;
}

}  // namespace landfall::learner

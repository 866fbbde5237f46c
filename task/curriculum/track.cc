#include "task/curriculum/track.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace landfall::task {

Track::Track(CurriculumSpec::Track rules, const proto::CurriculumState::Track& state)
    : rules_(std::move(rules)),
      stage_(state.stage()),
      episodes_since_best_(state.episodes_since_best()) {
  if (state.has_best_return()) best_return_ = state.best_return();
  for (const proto::EpisodeRecord& episode : state.window()) {
    window_.push_back({episode.success(), episode.total_reward()});
    successes_ += episode.success() ? 1 : 0;
  }
}

void Track::Count(const proto::EpisodeRecord& episode, bool may_move) {
  window_.push_back({episode.success(), episode.total_reward()});
  successes_ += episode.success() ? 1 : 0;
  if (window_episodes() > rules_.window_episodes()) {
    successes_ -= window_.front().success ? 1 : 0;
    window_.pop_front();
  }
  if (!may_move || window_episodes() < rules_.window_episodes()) return;
  int next = stage_;
  if (success_rate() < rules_.demote_below()) {
    next = std::max(0, stage_ - 1);
  } else if (!is_at_last_stage() &&
             (success_rate() > rules_.promote_above() || HasReachedPlateau())) {
    ++next;
  }
  if (std::exchange(stage_, next) == next) return;
  window_.clear();
  successes_ = episodes_since_best_ = 0;
  best_return_.reset();
}

bool Track::HasReachedPlateau() {
  if (rules_.plateau_episodes() == 0) return false;
  // Computing the mean only ten times per window keeps the cost per episode constant.
  const int interval = std::max(1, rules_.window_episodes() / 10);
  if (best_return_ && ++episodes_since_best_ % interval != 0) return false;
  if (const double now = mean_return();
      !best_return_ || now > *best_return_ + 0.01 * std::abs(*best_return_)) {
    best_return_ = now;
    episodes_since_best_ = 0;
  }
  return episodes_since_best_ >= rules_.plateau_episodes();
}

double Track::success_rate() const {
  return static_cast<double>(successes_) / std::max(1, window_episodes());
}

double Track::mean_return() const {
  double sum = 0;
  for (const Outcome& outcome : window_) sum += outcome.total_reward;
  return sum / std::max(1, window_episodes());
}

proto::TrackSummary Track::Summarize(int main_stage, int64_t samples) const {
  proto::TrackSummary summary;
  summary.set_name(rules_.name());
  summary.set_stage(stage_);
  summary.set_stages(rules_.stages_size());
  summary.set_success_rate(success_rate());
  summary.set_window_episodes(window_episodes());
  summary.set_waiting(main_stage < rules_.after_stage() || samples < rules_.after_samples());
  if (!is_at_last_stage()) summary.set_promote_above(rules_.promote_above());
  return summary;
}

proto::CurriculumState::Track Track::Save() const {
  proto::CurriculumState::Track state;
  state.set_name(rules_.name());
  state.set_stage(stage_);
  for (const Outcome& outcome : window_) {
    proto::EpisodeRecord& episode = *state.add_window();
    episode.set_success(outcome.success);
    episode.set_total_reward(outcome.total_reward);
  }
  if (best_return_) state.set_best_return(*best_return_);
  state.set_episodes_since_best(episodes_since_best_);
  return state;
}

}  // namespace landfall::task

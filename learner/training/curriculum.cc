#include "learner/training/curriculum.h"

#include <algorithm>
#include <utility>

namespace landfall::learner {

Curriculum::Curriculum(const proto::Curriculum& settings, int envs,
                       const proto::CurriculumState& state)
    : promote_above_(settings.promote_above()),
      window_size_(settings.window_episodes()),
      last_stage_(settings.stages_size() - 1),
      stage_(state.stage()),
      window_(state.window().begin(), state.window().end()),
      window_successes_(static_cast<int>(std::ranges::count_if(window_, &Outcome::success))),
      waiting_(state.waiting().begin(), state.waiting().end()),
      running_since_(state.running_since().begin(), state.running_since().end()) {
  running_since_.resize(envs);
}

void Curriculum::Add(const proto::EpisodeRecord& episode) {
  running_since_[episode.env()] = episode.start_step() + episode.steps();
  if (episode.index() == 0 || episode.stage() != stage_) return;
  Outcome& outcome = waiting_.emplace_back();
  outcome.set_start_step(episode.start_step());
  outcome.set_env(episode.env());
  outcome.set_success(episode.success());
  outcome.set_total_reward(episode.total_reward());
}

bool Curriculum::Advance() {
  // Episodes that start at the same step are ordered by their environment.
  const auto start_of = [](const Outcome& outcome) {
    return std::pair(outcome.start_step(), outcome.env());
  };
  const auto oldest = std::ranges::min_element(running_since_);
  const std::pair oldest_running(*oldest, static_cast<int>(oldest - running_since_.begin()));
  const auto still_waiting = std::stable_partition(
      waiting_.begin(), waiting_.end(),
      [&](const Outcome& outcome) { return start_of(outcome) < oldest_running; });
  std::ranges::sort(waiting_.begin(), still_waiting, {}, start_of);

  for (const Outcome& outcome : std::span(waiting_.begin(), still_waiting)) {
    window_.push_back(outcome);
    window_successes_ += outcome.success() ? 1 : 0;
    if (window_episodes() > window_size_) {
      window_successes_ -= window_.front().success() ? 1 : 0;
      window_.pop_front();
    }
    if (stage_ < last_stage_ && window_episodes() == window_size_ &&
        success_rate() > promote_above_) {
      ++stage_;
      window_.clear();
      window_successes_ = 0;
      waiting_.clear();
      return true;
    }
  }
  waiting_.erase(waiting_.begin(), still_waiting);
  return false;
}

double Curriculum::success_rate() const {
  return static_cast<double>(window_successes_) / std::max(1, window_episodes());
}

double Curriculum::mean_return() const {
  double sum = 0;
  for (const Outcome& outcome : window_) sum += outcome.total_reward();
  return sum / std::max(1, window_episodes());
}

proto::CurriculumState Curriculum::Save() const {
  proto::CurriculumState state;
  state.set_stage(stage_);
  state.mutable_window()->Assign(window_.begin(), window_.end());
  state.mutable_waiting()->Assign(waiting_.begin(), waiting_.end());
  state.mutable_running_since()->Assign(running_since_.begin(), running_since_.end());
  return state;
}

}  // namespace landfall::learner

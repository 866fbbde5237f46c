#pragma once

#include <deque>
#include <optional>

#include "proto/checkpoint.pb.h"
#include "proto/report.pb.h"

namespace landfall::learner {

// One list of stages and its gate.
class Track {
 public:
  Track(task::CurriculumSpec::Track rules, const proto::CurriculumState::Track& state);

  // Counts an episode that began in the current stage. If it may move and does, the window empties.
  void Count(const proto::EpisodeRecord& episode, bool may_move);

  [[nodiscard]] const task::CurriculumSpec::Track& rules() const { return rules_; }
  [[nodiscard]] int stage() const { return stage_; }
  [[nodiscard]] bool is_at_last_stage() const { return stage_ + 1 == rules_.stages_size(); }
  [[nodiscard]] int window_episodes() const { return static_cast<int>(window_.size()); }
  // Over the window; 0 while it is empty.
  [[nodiscard]] double success_rate() const;
  [[nodiscard]] double mean_return() const;

  [[nodiscard]] proto::TrackSummary Summarize(int main_stage, int64_t samples) const;
  [[nodiscard]] proto::CurriculumState::Track Save() const;

 private:
  struct Outcome {
    bool success;
    double total_reward;
  };

  // Call it once for each episode that leaves the window full.
  bool HasReachedPlateau();

  task::CurriculumSpec::Track rules_;
  int stage_;
  std::deque<Outcome> window_;
  int successes_ = 0;
  std::optional<double> best_return_;
  int episodes_since_best_;
};

}  // namespace landfall::learner

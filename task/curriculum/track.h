#pragma once

#include <deque>
#include <optional>

#include "proto/checkpoint.pb.h"
#include "proto/report.pb.h"
#include "task/curriculum/curriculum_spec.h"

namespace landfall::task {

// One track of a curriculum: its current stage, and the window of recent episodes that decides
// promotion and demotion.
class Track {
 public:
  Track(CurriculumSpec::Track rules, const proto::CurriculumState::Track& state);

  // Counts an episode that began in the current stage. The stage changes only if `may_move` is set,
  // and a change empties the window.
  void Count(const proto::EpisodeRecord& episode, bool may_move);

  [[nodiscard]] const CurriculumSpec::Track& rules() const { return rules_; }
  [[nodiscard]] int stage() const { return stage_; }
  [[nodiscard]] bool is_at_last_stage() const { return stage_ + 1 == rules_.stages_size(); }
  [[nodiscard]] int window_episodes() const { return static_cast<int>(window_.size()); }
  // Both are means over the window, and 0 while the window is empty.
  [[nodiscard]] double success_rate() const;
  [[nodiscard]] double mean_return() const;

  [[nodiscard]] proto::TrackSummary Summarize(int main_stage, int64_t samples) const;
  [[nodiscard]] proto::CurriculumState::Track Save() const;

 private:
  struct Outcome {
    bool success;
    double total_reward;
  };

  // Whether the mean return has stopped rising. Call this once per episode while the window is
  // full.
  bool HasReachedPlateau();

  CurriculumSpec::Track rules_;
  int stage_;
  std::deque<Outcome> window_;
  int successes_ = 0;
  std::optional<double> best_return_;
  int episodes_since_best_;
};

}  // namespace landfall::task

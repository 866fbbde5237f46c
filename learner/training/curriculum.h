#pragma once

#include <deque>
#include <span>
#include <vector>

#include "proto/checkpoint.pb.h"
#include "proto/experiment.pb.h"
#include "proto/unit.pb.h"

namespace landfall::learner {

// Promotes a run from stage to stage on the success of its last episodes. It counts only those
// begun in the current stage, in the order in which they started: in order of ending, the short
// ones would come first and bias the rate. First episodes, which are cut short, never count.
class Curriculum {
 public:
  // `state` is empty for a new run.
  Curriculum(const proto::Curriculum& settings, int envs, const proto::CurriculumState& state);

  // Notes an ended episode. Those of one environment must come in order.
  void Add(const proto::EpisodeRecord& episode);

  // Counts the episodes that no running one started before. Returns whether the stage changed.
  bool Advance();

  [[nodiscard]] int stage() const { return stage_; }
  [[nodiscard]] int window_episodes() const { return static_cast<int>(window_.size()); }
  // Over the window; 0 while it is empty.
  [[nodiscard]] double success_rate() const;
  [[nodiscard]] double mean_return() const;

  [[nodiscard]] proto::CurriculumState Save() const;

 private:
  using Outcome = proto::CurriculumState::Outcome;

  double promote_above_;
  int window_size_;
  int last_stage_;
  int stage_;
  std::deque<Outcome> window_;
  int window_successes_ = 0;
  std::vector<Outcome> waiting_;
  std::vector<int64_t> running_since_;
};

}  // namespace landfall::learner

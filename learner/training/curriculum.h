#pragma once

#include <span>
#include <vector>

#include "learner/training/track.h"
#include "proto/checkpoint.pb.h"
#include "proto/experiment.pb.h"
#include "task/curriculum/curriculum_spec.h"

namespace landfall::learner {

// Moves a run through its curriculum_spec on the success of its last episodes. It takes them in the
// order in which they started: in order of ending, the short ones would come first and bias the
// rate. First episodes, which are cut short, never count. One that pinned a range counts for that
// bound alone, and any other for each track that is still at the stage in which it began.
class Curriculum {
 public:
  // `state` is empty for a new run.
  Curriculum(task::CurriculumSpec curriculum_spec, proto::Adr adr, int envs,
             const proto::CurriculumState& state);

  static bool Fits(const task::CurriculumSpec& curriculum_spec,
                   const proto::CurriculumState& state);

  // Notes an ended episode. Those of one environment must come in order.
  void Add(const proto::EpisodeRecord& episode);
  // Counts the episodes that no running one started before.
  void Advance();

  [[nodiscard]] const Track& main() const { return tracks_.front(); }
  // The main one first.
  [[nodiscard]] std::span<const Track> tracks() const { return tracks_; }
  [[nodiscard]] task::Progress progress() const;

  [[nodiscard]] proto::CurriculumState Save() const;

 private:
  void Count(const proto::EpisodeRecord& episode);
  void CountPinned(const proto::EpisodeRecord& episode);

  task::CurriculumSpec curriculum_spec_;
  proto::Adr adr_;
  std::vector<Track> tracks_;
  std::vector<proto::CurriculumState::Widening> widenings_;
  std::vector<proto::EpisodeRecord> waiting_;
  std::vector<int64_t> running_since_;
};

}  // namespace landfall::learner

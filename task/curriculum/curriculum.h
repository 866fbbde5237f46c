#pragma once

#include <span>
#include <vector>

#include "proto/checkpoint.pb.h"
#include "proto/experiment.pb.h"
#include "task/curriculum/curriculum_spec.h"
#include "task/curriculum/track.h"

namespace landfall::task {

// Moves a run through its curriculum, based on the success rate of its recent episodes.
//
// Episodes are counted in the order in which they started. In order of ending, the short ones would
// come first and bias the rate. Each environment's first episode is cut short, so it never counts.
// An episode that pinned a randomizer to one end of its range counts only for that bound. Any other
// episode counts for each track that is still at the stage in which it began.
class Curriculum {
 public:
  // `state` is empty for a new run.
  Curriculum(CurriculumSpec curriculum_spec, proto::Adr adr, int envs,
             const proto::CurriculumState& state);

  // Whether `state` is a valid saved state for this curriculum.
  static bool Fits(const CurriculumSpec& curriculum_spec, const proto::CurriculumState& state);

  // For a new run: takes the stages and ADR's ranges that another run had reached, as far as this
  // curriculum has them. Tracks are matched by name, and ADR's bounds by randomizer.
  void WarmStart(const proto::CurriculumState& earlier);

  // Records an episode that has ended. The episodes of one environment must be added in order.
  void Add(const proto::EpisodeRecord& episode);
  // Counts the recorded episodes that started before every episode that is still running.
  void Advance();

  [[nodiscard]] const Track& main() const { return tracks_.front(); }
  // All tracks, with the main track first.
  [[nodiscard]] std::span<const Track> tracks() const { return tracks_; }
  [[nodiscard]] Progress progress() const;

  [[nodiscard]] proto::CurriculumState Save() const;

 private:
  void Count(const proto::EpisodeRecord& episode);
  void CountPinned(const proto::EpisodeRecord& episode);
  void CountInMotion(const proto::EpisodeRecord& episode);
  // The widest step of an ADR bound that does not reach beyond `value`.
  [[nodiscard]] int StepWithin(int widening, double value) const;

  CurriculumSpec curriculum_spec_;
  proto::Adr adr_;
  std::vector<Track> tracks_;
  std::vector<proto::CurriculumState::Widening> widenings_;
  // Episodes that have ended but are not counted yet.
  std::vector<proto::EpisodeRecord> waiting_;
  // For each environment, the step at which its current episode started.
  std::vector<int64_t> running_since_;
  // For each bin of a motion clip, decaying counts of the episodes that were in it and that failed
  // in it.
  std::vector<double> motion_visits_;
  std::vector<double> motion_failures_;
};

}  // namespace landfall::task

#pragma once

#include <vector>

#include "proto/unit.pb.h"
#include "task/compile/task.h"

namespace landfall::rollout {

// Detects falls and collisions from an episode's contacts, whether or not the task terminates on
// them.
class HarmWatch {
 public:
  explicit HarmWatch(const task::Task& task);

  // Call this after each control step.
  void Add(const sim::Readings& readings);
  void Record(proto::EpisodeRecord& record) const;

 private:
  // Geoms of the robot that must touch nothing: a walker's trunk, or an arm's links.
  std::vector<int> trunk_;
  std::vector<int> links_;
  bool fell_ = false;
  bool collided_ = false;
};

}  // namespace landfall::rollout

#pragma once

#include <mujoco/mujoco.h>

#include <string>

#include "absl/status/statusor.h"

#include "proto/experiment.pb.h"
#include "sim/readings.h"

namespace landfall::sim {

struct Robot;

// A site, a body or a geom.
struct Frame {
  mjtObj type;
  int id;

  [[nodiscard]] int Body(const mjModel& model) const;
  // The frame's world pose, from the kinematics in `data`. The velocities are left at 0.
  [[nodiscard]] FrameReading PoseIn(const mjData& data) const;
  // Writes a pose where PoseIn reads it.
  void SetPose(const FrameReading& pose, mjData& data) const;
  bool operator==(const Frame&) const = default;
};

// Finds the site of this name, or else the body, or else the geom.
absl::StatusOr<Frame> FindFrame(const mjModel& model, const std::string& name);

// Sets the robot's tool, chain and steps.
absl::Status ResolveTool(const proto::Experiment& experiment, const mjModel& model, Robot& robot);

}  // namespace landfall::sim

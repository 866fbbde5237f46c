#pragma once

#include <mujoco/mujoco.h>

#include <span>
#include <vector>

#include "sim/model/tool.h"
#include "sim/sensing/contacts.h"

namespace landfall::sim {

// Force sensors, worked out from the contacts so that they read the same in every engine. Each Add
// method returns the index of its sensor's first value.
class Touch {
 public:
  // A grid over one face of a geom's bounding box.
  struct Pad {
    int geom;
    // The axis (0 to 2 for x to z) and the sign (1 or -1) of the face's outward normal. Rows follow
    // the next axis in turn, and columns the one after.
    int axis;
    int sign;
    int rows;
    int columns;
  };

  // The force and then the torque that contacts put on the frame's body and on all below it, in
  // that frame.
  size_t AddWrench(Frame frame, const mjModel& model);
  // The force that presses on each cell.
  size_t AddPad(const Pad& pad);

  [[nodiscard]] size_t size() const { return size_; }
  // The frames and the geoms whose poses Accumulate reads.
  [[nodiscard]] std::vector<Frame> Frames() const;

  // Adds this `share` of what one physics step's contacts give.
  void Accumulate(const Contacts& contacts, double share, std::span<double> values) const;

 private:
  struct WrenchSensor {
    Frame frame;
    // For each geom, whether it is on the frame's body or on a body below that.
    std::vector<bool> carries;
    size_t first;
  };

  std::vector<WrenchSensor> wrench_sensors_;
  std::vector<std::pair<Pad, size_t>> pads_;
  size_t size_ = 0;
};

}  // namespace landfall::sim

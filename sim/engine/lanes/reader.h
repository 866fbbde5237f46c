#pragma once

#include <array>
#include <vector>

#include "sim/engine/engine.h"
#include "sim/engine/lanes/transfer.h"

namespace landfall::sim::lanes {

// Fills in a lane's readings from its column, with the meanings that MuJoCo's engine gives them.
// Use one per thread.
class Reader {
 public:
  // All must outlive it. `model` and `data` are scratch space, and `ground` follows them.
  Reader(const Plan& plan, const Transfer& transfer, mjModel& model, mjData& data,
         const Ground& ground);

  void ReadJoints(const Seat& seat, Lane& lane) const;
  // Takes the readings that are needed after each physics step.
  void ReadStep(const Seat& seat, int substep, Lane& lane);
  // As Engine::ReadBodies. It also reads the contacts of the control step so far.
  void ReadBodies(const Seat& seat, bool everything, Lane& lane);

 private:
  [[nodiscard]] FrameReading FrameAt(const Seat& seat, Frame frame, ptrdiff_t row) const;
  [[nodiscard]] FrameReading LaggingFrame(const Seat& seat, Frame frame) const;
  // Gives the scratch model and data the lane's ground, if that differs between lanes.
  void SelectGround(const Seat& seat);
  void ReadTouch(const Seat& seat, int substep, Readings& readings);
  void ReadContacts(const Seat& seat, Lane& lane) const;
  void ReadBase(const Seat& seat, Readings& readings) const;
  void ReadFeet(const Seat& seat, Readings& readings) const;
  void ReadRequests(const Seat& seat, Readings& readings) const;

  const Plan& plan_;
  const TableLayout& layout_;
  const Robot& robot_;
  const Transfer& transfer_;
  mjModel& model_;
  mjData& data_;
  const Ground& ground_;
  // Whether `model_` must have each lane's parameters: for its ground, or for its cameras and
  // lidars.
  bool has_own_ground_;
  // These are empty unless the world has touch sensors.
  std::vector<Frame> touch_frames_;
  // The poses of those frames. They are rounded, so the ground must not see them.
  DataPtr touch_data_;
  std::vector<mjContact> contacts_;
  std::vector<std::array<double, 6>> wrenches_;
};

}  // namespace landfall::sim::lanes

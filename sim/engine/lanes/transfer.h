#pragma once

#include <span>
#include <vector>

#include "sim/engine/engine.h"
#include "sim/engine/lanes/block.h"

namespace landfall::sim::lanes {

// One lane of a block, and what is kept of its environment in double precision.
struct Seat {
  // It starts with the nominal parameters.
  Seat(const Plan& plan, Block& own_block, int own_place);

  // Takes the world positions of all that is fixed, from kinematics with the lane's parameters.
  void PlaceScenery(const Plan& plan, const mjModel& model, const mjData& data);

  Block* block;
  int place;
  LaneSet bit;
  Column column;

  // The model's patch that the column holds.
  std::vector<double> patch;
  // In the world frame, in the order of the plan's fixed geoms, fixed bodies and trees. A root's
  // place is where it is before its joints move it.
  std::vector<Vector3> geom_places;
  std::vector<Vector3> body_places;
  std::vector<Vector3> root_places;

  // At the start of the control step: MuJoCo's qpos, and each tree's origin in the world frame.
  std::vector<double> first_positions;
  std::vector<Vector3> origins;
};

// Copies an environment between its state and its lane. It is immutable.
class Transfer {
 public:
  // `plan` must outlive it.
  explicit Transfer(const Plan& plan);

  void LoadParameters(std::span<const double> patch, Seat& seat) const;
  // `physics` is the state's SimulationSlots::physics.
  void LoadState(std::span<const double> physics, const Disturbance& disturbance, Seat& seat) const;
  void LoadEfforts(const Lane& lane, const Seat& seat) const;
  // Moves the `physics` that were loaded on to the lane's state after that many physics `steps`.
  void StoreState(const Seat& seat, int steps, std::span<double> physics) const;

  // One value of MuJoCo's qpos.
  [[nodiscard]] double Position(const Seat& seat, int index) const {
    const int dof = dofs_by_position_[index];
    return dof < 0 ? seat.column[layout_.position + index]
                   : seat.first_positions[index] + seat.column[layout_.moved + dof];
  }

 private:
  // A run of values in the patch, and the table's first row for them.
  struct PatchedArray {
    ptrdiff_t start;
    ptrdiff_t count;
    int row;
  };

  void LoadOrigins(Seat& seat) const;

  const Plan& plan_;
  const TableLayout& layout_;
  std::vector<PatchedArray> patched_;
  // For each value of qpos, its dof, or -1 if it is part of a quaternion.
  std::vector<int> dofs_by_position_;
  // Where MuJoCo's state has qpos, qvel and qacc_warmstart.
  int positions_at_;
  int velocities_at_;
  int accelerations_at_;
};

}  // namespace landfall::sim::lanes

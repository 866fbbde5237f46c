// The numbers that pass between the scalar and the vector half of the lanes engine.
#pragma once

#include <mujoco/mujoco.h>

#include <cstddef>
#include <span>
#include <vector>

#include "sim/model/model_patch.h"

namespace landfall::sim::lanes {

// An array of mjModel of which each lane has its own values, so that a randomizer may change it.
struct ParameterArray {
  ModelPatch::Field field;
  mjtSize mjModel::* rows;
  int columns;
};
std::span<const ParameterArray> ParameterArrays();

// A table has one row for each number and one column for each lane, so a row is one SIMD vector.
// This gives the first row of each array. Positions are in m, along the world's axes.
//
// Float32 could not tell a contact's depth 1 km from the world's origin. So each kinematic tree has
// an origin of its own, which is where its root body was at the start of the control step. The
// origin of the robot's tree is called the anchor.
struct TableLayout {
  // The values of a frame: its position, quaternion, linear velocity and angular velocity.
  static constexpr int kFrameRows = 13;
  // The values of a foot's geom: its centre, and the height of its lowest point.
  static constexpr int kFootRows = 4;

  [[nodiscard]] int Parameter(ModelPatch::Field field) const;
  // Appends an array, and returns its first row.
  int Add(ptrdiff_t count);

  int rows = 0;
  // In the order of ParameterArrays().
  std::vector<int> parameters;

  // MuJoCo's qpos, qvel and qacc. The position of a free joint is not used.
  int position = 0;
  int velocity = 0;
  int acceleration = 0;
  // By degree of freedom: how far it has moved in this control step. Adding that to a double keeps
  // the precision that `position` lacks.
  int moved = 0;
  // By tree: its origin, from the anchor.
  int tree_origin = 0;
  // From the origin of the body's tree, or from the anchor if the body is fixed to the world. The
  // centre of a plane is its point nearest to the anchor.
  int body_position = 0;
  int geom_centre = 0;

  // These hold the fields of the same name in Lane and Disturbance.
  int efforts = 0;
  int added_friction = 0;
  int forces = 0;
  int wind = 0;

  // The rest are results. Their positions are from the origin of the body's tree.
  int gravity_torques = 0;
  int feet = 0;
  int lagging_frames = 0;
  int current_frames = 0;
  // The fields of ContactPeaks.
  int contact_peaks = 0;
  int contact_forces = 0;
};

// One lane's values in a table.
class Column {
 public:
  Column(float* first, int width) : first_(first), width_(width) {}

  // Adding 0 turns -0 into 0. The sign of a zero is all that the other lanes can change.
  double operator[](ptrdiff_t row) const { return first_[row * width_] + 0.0F; }
  void Set(ptrdiff_t row, double value) const { first_[row * width_] = static_cast<float>(value); }

  void Get(ptrdiff_t row, std::span<double> values) const {
    for (double& value : values) value = (*this)[row++];
  }
  void Set(ptrdiff_t row, std::span<const double> values) const {
    for (const double value : values) Set(row++, value);
  }

 private:
  float* first_;
  ptrdiff_t width_;
};

}  // namespace landfall::sim::lanes

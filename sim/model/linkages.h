#pragma once

#include <mujoco/mujoco.h>

#include <span>
#include <vector>

namespace landfall::sim {

// Places the joints whose positions follow from equality constraints: joints that mimic another,
// and the passive joints of closed loops. These are the tied joints. Immutable, so threads can
// share one.
class Linkages {
 public:
  Linkages() = default;

  // `servo_joints` are the ids of the joints whose positions are given. The loops are assembled
  // from the positions in `data`, which decide between a linkage's branches, and are left closed
  // there.
  Linkages(const mjModel& model, mjData& data, std::span<const int> servo_joints);

  [[nodiscard]] bool has_loops() const { return !loops_.empty(); }

  // Sets the tied joints' positions and velocities from the servo joints'. If a loop cannot close
  // at the servo joints' positions, those move as little as possible. Allocates nothing, and leaves
  // the poses and contacts in `data` out of date.
  void Close(const mjModel& model, mjData& data) const;

  // The largest error of any loop's constraint, in m or rad.
  double Gap(const mjModel& model, mjData& data) const;

 private:
  [[nodiscard]] bool IsLoopRow(const mjData& data, int row) const;
  double Evaluate(const mjModel& model, mjData& data) const;
  void Correct(const mjModel& model, mjData& data, std::span<const double> weights,
               const double* errors, double damping, double* change) const;
  double Solve(const mjModel& model, mjData& data, std::span<const double> weights) const;
  void KeepOnlyLoopJoints(const mjModel& model, mjData& data);

  // The ids of the equalities to solve, in ascending order. Empty if none of them closes a loop.
  std::vector<int> loops_;
  std::vector<int> servo_joints_;
  std::vector<int> tied_joints_;
  // For each degree of freedom, how readily it moves to close a loop. `tied_weights_` lets only the
  // tied joints move, and `all_weights_` lets the servo joints move too.
  std::vector<double> tied_weights_;
  std::vector<double> all_weights_;
  // A qpos in which the loops are closed. Close starts from it.
  std::vector<double> assembled_;
};

}  // namespace landfall::sim

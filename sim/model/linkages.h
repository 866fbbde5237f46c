#pragma once

#include <mujoco/mujoco.h>

#include <span>
#include <vector>

namespace landfall::sim {

// Puts the joints that equality constraints tie to others where those put them: joints that mimic
// another, and the passive joints of closed loops. Immutable, so threads can share one.
class Linkages {
 public:
  Linkages() = default;

  // `servo_joints` are the ids of the joints whose positions are given. The loops are assembled
  // from the positions in `data`, which decide between a linkage's branches, and are left closed
  // there.
  Linkages(const mjModel& model, mjData& data, std::span<const int> servo_joints);

  [[nodiscard]] bool has_loops() const { return !loops_.empty(); }

  // Sets the tied joints' positions and velocities from the servo joints'. Where a loop cannot
  // close at those, the servo joints give way as little as they can. Allocates nothing, and leaves
  // the poses and contacts in `data` out of date.
  void Close(const mjModel& model, mjData& data) const;

  // The most by which a loop is open, in m or rad.
  double Gap(const mjModel& model, mjData& data) const;

 private:
  [[nodiscard]] bool IsLoopRow(const mjData& data, int row) const;
  double Evaluate(const mjModel& model, mjData& data) const;
  void Correct(const mjModel& model, mjData& data, std::span<const double> weights,
               const double* errors, double damping, double* change) const;
  double Solve(const mjModel& model, mjData& data, std::span<const double> weights) const;
  void KeepOnlyLoopJoints(const mjModel& model, mjData& data);

  // The ids of the equalities to solve, in order. Empty if none of them closes a loop.
  std::vector<int> loops_;
  std::vector<int> servo_joints_;
  std::vector<int> tied_joints_;
  // By degree of freedom, how readily it moves to close a loop: of the tied joints alone, and of
  // the servo joints too.
  std::vector<double> tied_weights_;
  std::vector<double> all_weights_;
  // A closed pose.
  std::vector<double> assembled_;
};

}  // namespace landfall::sim

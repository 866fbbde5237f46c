#pragma once

#include <mujoco/mujoco.h>

#include <span>
#include <vector>

#include "sim/engine/mujoco/tree_matrix.h"

namespace landfall::sim {

// Finds the accelerations that MuJoCo's Newton solver converges to, with a fraction of its work.
//
// Without elliptic cones MuJoCo's cost is piecewise quadratic in the accelerations, with one
// minimum. Given which piece each constraint is on, that minimum is one linear solve. So this
// guesses the pieces, solves, and guesses again from the answer, until the answer lies on the
// pieces that gave it. It returns no other. Use one per thread.
class ConstraintSolver {
 public:
  // Whether the model's options ask for that minimum, rather than for a cheaper or another answer.
  static bool Suits(const mjModel& model);

  // `model` must outlive it.
  explicit ConstraintSolver(const mjModel& model);

  // In place of mj_factorM, mj_fwdAcceleration and mj_fwdConstraint, except that it leaves qLD and
  // qacc_smooth alone. If it returns false, those have to be called.
  [[nodiscard]] bool Solve(mjData& data);

 private:
  struct Row {
    // The degrees of freedom that it may move, and its Jacobian for those, in `jacobians_`.
    std::span<const int> chain;
    const double* jacobian = nullptr;
    mjtConstraintState piece = mjCNSTRSTATE_QUADRATIC;
    // J qacc - aref, at `point_` and at the minimum of the present pieces.
    double residual = 0;
    double next_residual = 0;

    [[nodiscard]] double Times(const double* accelerations) const;
    void AddForce(double force, double* joint_forces) const;
  };

  void SumSmoothForces(mjData& data) const;
  // False if a row spans two of the matrix's branches.
  bool GatherRows(const mjData& data, const TreeMatrix& matrix);
  void MinimizeOnPieces(const mjData& data, TreeMatrix& matrix);
  // The share of the way from `point_` to `minimum_` at which the true cost is least.
  [[nodiscard]] double StepLength(const mjData& data, const TreeMatrix& matrix);
  void WriteForces(mjData& data) const;

  const mjModel& model_;
  // A constraint between a body and the world keeps the inertia's own sparsity. Others need all.
  TreeMatrix sparse_;
  TreeMatrix full_;
  std::vector<Row> rows_;
  std::vector<double> jacobians_;
  // Accelerations.
  std::vector<double> point_;
  std::vector<double> minimum_;
  std::vector<double> step_;
};

}  // namespace landfall::sim

#pragma once

#include <mujoco/mujoco.h>

#include <span>
#include <vector>

#include "sim/engine/mujoco/tree_matrix.h"

namespace landfall::sim {

// Finds the accelerations that MuJoCo's Newton solver converges to, with a fraction of its work.
//
// Without elliptic cones, MuJoCo's cost is piecewise quadratic in the accelerations and has one
// minimum. If it is known which piece each constraint is on, that minimum takes one linear solve.
// So this is an active-set method: it guesses the pieces, solves, and guesses again from the
// answer, until the answer lies on the pieces that gave it. It never returns an approximate answer.
// Use one per thread.
class ConstraintSolver {
 public:
  // Whether the model's options ask for that minimum, so that this solver can replace MuJoCo's.
  static bool Suits(const mjModel& model);

  // `model` must outlive this object.
  explicit ConstraintSolver(const mjModel& model);

  // Replaces mj_factorM, mj_fwdAcceleration and mj_fwdConstraint, but does not compute qLD and
  // qacc_smooth. Returns false if it finds no minimum, and the caller must then call those three.
  [[nodiscard]] bool Solve(mjData& data);

 private:
  struct Row {
    // The degrees of freedom that the constraint can act on, and its Jacobian for them, which is
    // stored in `jacobians_`.
    std::span<const int> chain;
    const double* jacobian = nullptr;
    mjtConstraintState piece = mjCNSTRSTATE_QUADRATIC;
    // The residual J qacc - aref, at `point_` and at `minimum_`.
    double residual = 0;
    double next_residual = 0;

    [[nodiscard]] double Times(const double* accelerations) const;
    void AddForce(double force, double* joint_forces) const;
  };

  void SumSmoothForces(mjData& data) const;
  // Fills `rows_`. Returns false if a constraint acts on two branches of the matrix's tree.
  bool GatherRows(const mjData& data, const TreeMatrix& matrix);
  void MinimizeOnPieces(const mjData& data, TreeMatrix& matrix);
  // The line search. Returns the fraction of the way from `point_` to `minimum_` at which the true
  // cost is least.
  [[nodiscard]] double StepLength(const mjData& data, const TreeMatrix& matrix);
  void WriteForces(mjData& data) const;

  const mjModel& model_;
  // Constraints between a body and the world keep the sparsity of the inertia matrix, and use
  // `sparse_`. A constraint between two branches needs the dense `full_`.
  TreeMatrix sparse_;
  TreeMatrix full_;
  std::vector<Row> rows_;
  std::vector<double> jacobians_;
  // Joint accelerations: the current iterate, the minimum for the guessed pieces, and the step from
  // the first to the second.
  std::vector<double> point_;
  std::vector<double> minimum_;
  std::vector<double> step_;
};

}  // namespace landfall::sim

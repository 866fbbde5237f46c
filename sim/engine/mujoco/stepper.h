#pragma once

#include <mujoco/mujoco.h>

#include <memory>

#include "sim/engine/world.h"

namespace landfall::sim {

class ConstraintSolver;

// mj_step, by MuJoCo's own stages, with two savings. There is no search for bodies that touch each
// other where the contact masks let them touch only the world, and a ConstraintSolver can stand in
// for MuJoCo's where it suits the model. Use one per thread.
class Stepper {
 public:
  // `model` must outlive it. Its arrays may change between steps, except for the contact masks.
  Stepper(const mjModel& model, SolverKind solver);
  ~Stepper();

  void Step(mjData& data);

  [[nodiscard]] bool skips_search() const { return for_collision_.ngeom < model_.ngeom; }

 private:
  void Accelerate(mjData& data);

  const mjModel& model_;
  // A shallow copy of the model for mj_collision. It shares the model's arrays.
  mjModel for_collision_;
  // It is null if MuJoCo's own solver is used.
  std::unique_ptr<ConstraintSolver> solver_;
  bool takes_stock_step_;
};

}  // namespace landfall::sim

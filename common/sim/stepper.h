#pragma once

#include <mujoco/mujoco.h>

namespace landfall::sim {

// mj_step, bit for bit, but without the search for bodies that touch each other where the contact
// masks let them touch only the world. For a legged robot that search is a sixth of the step.
class Stepper {
 public:
  // `model` must outlive it. Its arrays may change between steps, except for the contact masks.
  explicit Stepper(const mjModel& model);

  void Step(mjData& data) const;

  [[nodiscard]] bool skips_search() const { return for_collision_.ngeom < model_.ngeom; }

 private:
  const mjModel& model_;
  // Shares the model's arrays.
  mjModel for_collision_;
};

}  // namespace landfall::sim

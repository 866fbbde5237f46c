#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <span>

namespace landfall::sim {

// The contacts of the physics step that was just taken, in either engine.
struct Contacts {
  [[nodiscard]] double NormalForce(size_t index) const {
    if (!forces_n.empty()) return forces_n[index];
    std::array<mjtNum, 6> wrench{};
    mj_contactForce(&model, &data, static_cast<int>(index), wrench.data());
    return wrench[0];
  }

  const mjModel& model;
  const mjData& data;
  std::span<const mjContact> list;
  // Empty if MuJoCo has them.
  std::span<const double> forces_n;
};

}  // namespace landfall::sim

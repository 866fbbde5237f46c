#pragma once

#include <mujoco/mjxmacro.h>
#include <mujoco/mujoco.h>

#include <cstddef>
#include <span>

namespace landfall::sim {

// Calls visit(name, rows, values) for every array of the model. `rows` is the name of the array's
// row count, such as "nbody". The list of arrays is MuJoCo's own, so an array that a later MuJoCo
// adds is visited too.
template <typename Visit>
void ForEachArray(const mjModel& model, const Visit& visit) {  // NOLINT(readability-function-size)
#undef MJ_M
#define MJ_M(size) model.size
#define X(type, name, rows, columns) \
  visit(#name, #rows,                \
        std::span<const type>(model.name, static_cast<size_t>(model.rows) * (columns)));
  MJMODEL_POINTERS
#undef X
#undef MJ_M
#define MJ_M(size) size
}

}  // namespace landfall::sim

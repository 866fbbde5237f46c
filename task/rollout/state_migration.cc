#include "task/rollout/state_migration.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

namespace landfall::rollout {
namespace {

// Release 0.1's patch held these parts in order, each counted in doubles.
struct OldPatch {
  // The arrays that randomizers write, up to and including the inertias.
  ptrdiff_t first_arrays;
  ptrdiff_t derived;
  // The rest of those arrays follow, and then flags and statistics, which are derived too.
  ptrdiff_t tail;
};

// Loading a patch that counts up from 0 shows where in it each array lies.
OldPatch OldPatchOf(const sim::World& world) {
  const mjModel& model = *world.model;
  const sim::ModelPtr numbered(mj_copyModel(nullptr, &model));
  std::vector<double> places(world.patch.size());
  std::iota(places.begin(), places.end(), 0);
  world.patch.Load(places, *numbered);
  const bool has_frames = numbered->body_ipos[1] != model.body_ipos[1];
  return {.first_arrays = static_cast<ptrdiff_t>(numbered->body_inertia[0]) + 3 * model.nbody,
          .derived = 3 * model.nbody + 2 * model.nv + model.ntendon + model.nflexedge,
          .tail = (has_frames ? model.nbody + model.ngeom + model.nsite : 0) +
                  static_cast<ptrdiff_t>(sizeof(mjStatistic) / sizeof(double))};
}

}  // namespace

std::optional<std::string> MigrateStates(const task::Task& task, const TaskSpec& task_spec,
                                         const std::string& states, int count) {
  const sim::World& world = task.world;
  if (!world.edits.empty() && !task_spec.draws_ends.empty()) return std::nullopt;
  if (!world.patch.has_derived_values()) return states;
  sim::StateLayout layout;
  std::vector<std::byte> state(task_spec.state_bytes);
  const std::span<double> patch = sim::SimulationSlots(world, layout).patch(state);
  const ptrdiff_t start = std::as_bytes(patch).data() - state.data();
  const ptrdiff_t rest = std::ssize(state) - start - std::ssize(std::as_bytes(patch));
  const ptrdiff_t old_bytes = std::ssize(states) / std::max(count, 1);
  const OldPatch old = OldPatchOf(world);
  const ptrdiff_t arrays = (old_bytes - start - rest) / 8 - old.derived - old.tail;
  if (arrays < old.first_arrays || arrays > std::ssize(patch)) return std::nullopt;

  const sim::ModelPtr model(mj_copyModel(nullptr, world.model.get()));
  const sim::DataPtr data(mj_makeData(model.get()));
  std::string migrated;
  for (ptrdiff_t env = 0; env < count; ++env) {
    const char* stored = states.data() + env * old_bytes;
    world.patch.Save(*world.model, patch);
    std::memcpy(state.data(), stored, start + 8 * old.first_arrays);
    std::memcpy(patch.data() + old.first_arrays,
                stored + start + 8 * (old.first_arrays + old.derived),
                8 * (arrays - old.first_arrays));
    std::memcpy(patch.data() + patch.size(), stored + old_bytes - rest, rest);
    world.patch.Load(patch, *model);
    mj_setConst(model.get(), data.get());
    world.patch.Save(*model, patch);
    migrated.append(reinterpret_cast<const char*>(state.data()), state.size());
  }
  return migrated;
}

}  // namespace landfall::rollout

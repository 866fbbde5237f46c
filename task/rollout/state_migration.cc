#include "task/rollout/state_migration.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "task/environment/environment.h"

namespace landfall::rollout {
namespace {

using Entry = sim::StateLayout::Entry;

// Release 0.1 stored the slots in the order in which they are added, with the parameters among the
// rest. Only the motor effects' parameters had an order of their own.
std::vector<Entry> InStoredOrder(const task::Task& task, const sim::StateLayout& layout) {
  static constexpr std::array<std::string_view, 7> kEffects = {
      "dead_band", "strength", "heat", "torque_speed", "lag", "load_friction", "zero_offset"};
  const auto rank = [](const Entry& entry) {
    return std::ranges::find(kEffects, entry.label) - kEffects.begin();
  };
  const auto is_effect = [&rank](const Entry& entry) { return rank(entry) < std::ssize(kEffects); };
  std::vector<Entry> entries = layout.entries();
  const auto redraws = [](const auto& randomizer) { return randomizer.term.redraw_steps > 0; };
  if (std::ranges::none_of(task.randomizers, redraws))
    std::erase_if(entries, [](const Entry& entry) { return entry.label == task::kDrawsLabel; });
  const auto first = std::ranges::find_if(entries, is_effect);
  std::ranges::sort(first, std::find_if_not(first, entries.end(), is_effect), {}, rank);
  return entries;
}

// Release 0.1's patch held the arrays that randomizers write, up to and including the inertias;
// then derived arrays; then the rest of the written ones; and then flags and statistics, which are
// derived too. This takes the written arrays, and derives all else again.
bool MigratePatch(const sim::World& world, std::string_view stored, std::span<double> patch) {
  const mjModel& nominal = *world.model;
  const ptrdiff_t first = world.patch.EndOf(&mjModel::body_inertia).value_or(0);
  const ptrdiff_t derived =
      3 * nominal.nbody + 2 * nominal.nv + nominal.ntendon + nominal.nflexedge;
  const ptrdiff_t tail =
      (world.patch.EndOf(&mjModel::body_ipos) ? nominal.nbody + nominal.ngeom + nominal.nsite : 0) +
      static_cast<ptrdiff_t>(sizeof(mjStatistic) / sizeof(double));
  const ptrdiff_t written = std::ssize(stored) / 8 - derived - tail;
  if (written < first || written > std::ssize(patch)) return false;
  world.patch.Save(nominal, patch);
  std::memcpy(patch.data(), stored.data(), 8 * first);
  std::memcpy(patch.data() + first, stored.data() + 8 * (first + derived), 8 * (written - first));
  const sim::ModelPtr model(mj_copyModel(nullptr, &nominal));
  world.patch.Load(patch, *model);
  mj_setConst(model.get(), sim::DataPtr(mj_makeData(model.get())).get());
  world.patch.Save(*model, patch);
  return true;
}

}  // namespace

std::optional<std::string> MigrateStates(const std::shared_ptr<const task::Task>& task,
                                         const TaskSpec& task_spec, std::string_view states,
                                         int count) {
  const sim::World& world = task->world;
  if (!world.edits.empty() && !task_spec.draws_ends.empty()) return std::nullopt;
  const task::Environment environment(task);
  const std::vector<Entry> entries = InStoredOrder(*task, environment.layout());
  ptrdiff_t growth = -std::ssize(states) / std::max(count, 1);
  for (const Entry& entry : entries) growth += std::ssize(entry.bytes);
  const auto patch_bytes = static_cast<ptrdiff_t>(8 * world.patch.size());
  if (world.patch.has_derived_values() ? growth > patch_bytes : growth != 0) return std::nullopt;
  std::vector<std::byte> state(environment.state_bytes());
  std::string migrated;
  for (int env = 0; env < count; ++env) {
    for (const auto& [slot, label] : entries) {
      const std::span<std::byte> bytes = slot(state);
      const bool differs = label == sim::kPatchLabel && world.patch.has_derived_values();
      const std::string_view stored = states.substr(0, std::ssize(bytes) - (differs ? growth : 0));
      states.remove_prefix(stored.size());
      if (!differs) {
        std::memcpy(bytes.data(), stored.data(), stored.size());
      } else if (!MigratePatch(world, stored,
                               {reinterpret_cast<double*>(bytes.data()), world.patch.size()})) {
        return std::nullopt;
      }
    }
    migrated.append(reinterpret_cast<const char*>(state.data()), state.size());
  }
  return migrated;
}

}  // namespace landfall::rollout

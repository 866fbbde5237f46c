#include "transfer/eval/surroundings.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"
#include "sim/model/geom_pairs.h"

namespace landfall::transfer {
namespace {

constexpr int kComparedEpisodes = 20;
// An obstacle is grown by its play, which has to fit into the room around a goal.
constexpr double kLargestPlayM = 0.01;
// A plane has no end, so its tilt counts at this distance from its origin.
constexpr double kPlaneRadiusM = 1;
constexpr size_t kMostNamedGeoms = 5;

// A bound on how far the surface of a geom is from its nominal place.
double DisplacementM(ptrdiff_t geom, const mjModel& model, const mjData& data,
                     const sim::MutablePhysics& drawn) {
  const auto distance = [](const mjtNum* first, const mjtNum* second, int size) {
    double sum = 0;
    for (int i = 0; i < size; ++i) sum += (first[i] - second[i]) * (first[i] - second[i]);
    return std::sqrt(sum);
  };
  const double radius_m =
      model.geom_type[geom] == mjGEOM_PLANE ? kPlaneRadiusM : model.geom_rbound[geom];
  const double turn_rad =
      distance(&data.geom_xmat[9 * geom], &drawn.data.geom_xmat[9 * geom], 9) / std::numbers::sqrt2;
  const double growth_m =
      std::max(distance(&model.geom_size[3 * geom], &drawn.model.geom_size[3 * geom], 3),
               std::abs(model.geom_rbound[geom] - drawn.model.geom_rbound[geom]));
  return distance(&data.geom_xpos[3 * geom], &drawn.data.geom_xpos[3 * geom], 3) +
         turn_rad * radius_m + growth_m;
}

}  // namespace

Surroundings SurroundingsToAvoid(const Scenario& scenario, task::Environment& environment) {
  if (std::ranges::none_of(scenario.task->experiment().commands(), [](const proto::Entry& command) {
        return task::KindOf(command) == task::CommandKind::kToolPose;
      }))
    return {};
  const sim::World& world = scenario.task->world;
  const mjModel& model = *world.model;
  std::map<int, double> plays_m;
  for (const sim::GeomPair& pair : sim::CandidatePairs(model, SIZE_MAX)) {
    for (const auto& [geom, other] :
         {std::pair(pair.first, pair.second), std::pair(pair.second, pair.first)}) {
      if (world.robot.owns_geom[other] && !world.robot.owns_geom[geom] &&
          model.body_weldid[model.geom_bodyid[geom]] == 0)
        plays_m[geom] = 0;
    }
  }
  const sim::DataPtr nominal(mj_makeData(&model));
  mj_kinematics(&model, nominal.get());
  std::vector<std::byte> state(environment.state_bytes());
  for (int episode = 0; episode < kComparedEpisodes; ++episode) {
    environment.Reset(state, {.random = Random(episode), .step_limit = 1},
                      scenario.version.conditions());
    const sim::MutablePhysics drawn = environment.simulator().Open();
    for (auto& [geom, play_m] : plays_m)
      play_m = std::max(play_m, DisplacementM(geom, model, *nominal, drawn));
  }
  Surroundings surroundings;
  for (const auto& [geom, play_m] : plays_m) {
    const int type = model.geom_type[geom];
    if (play_m > kLargestPlayM || type == mjGEOM_HFIELD || type == mjGEOM_SDF)
      surroundings.unguarded.push_back(geom);
    else
      surroundings.guarded.push_back({geom, play_m});
  }
  return surroundings;
}

absl::StatusOr<std::vector<std::string>> UnguardedContacts(const Scenario& scenario) {
  const task::Task& task = *scenario.task;
  std::vector<std::string> warnings;
  if (task.world.robot.floats() || task.world.robot.chain.links.empty()) return warnings;
  if (!task.experiment().robot().self_collision())
    warnings.emplace_back(
        "the safety layer does not keep the arm from striking itself, since robot.self_collision "
        "is false; list only the links that overlap in robot.excluded_contacts");
  std::vector<std::string> names;
  try {
    task::Environment environment(scenario.task);
    names = sim::NameSet::Of(*task.world.model, mjOBJ_GEOM)
                .NamesAt(SurroundingsToAvoid(scenario, environment).unguarded);
  } catch (const sim::MujocoError& error) {
    return absl::InternalError(absl::StrCat("an episode cannot start: ", error.what()));
  }
  if (names.empty()) return warnings;
  // The geoms of one object have one name, and are neighbours.
  names.erase(std::ranges::unique(names).begin(), names.end());
  const size_t more = names.size() - std::min(names.size(), kMostNamedGeoms);
  names.resize(names.size() - more);
  for (std::string& name : names) name = Quoted(name);
  warnings.push_back(absl::StrCat("the safety layer does not keep the arm off ",
                                  absl::StrJoin(names, ", "),
                                  more > 0 ? absl::StrCat(" and ", more, " more") : "",
                                  "; it knows only planes and convex shapes that episodes move or "
                                  "change by at most 1 cm in all"));
  return warnings;
}

}  // namespace landfall::transfer

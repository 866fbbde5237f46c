#include "transfer/eval/arm_shapes.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <map>
#include <numbers>
#include <set>

#include "sim/model/geom_pairs.h"
#include "sim/model/geometry.h"

namespace landfall::transfer {
namespace {

// The hull of a sphere's points in this many directions is within 3% of its radius.
constexpr int kSupportDirections = 128;
// A geom that is the same in this many episodes counts as fixed.
constexpr int kComparedEpisodes = 20;

// The geom's farthest point along a unit vector is the gradient of its support function.
policy::Vector SupportPoint(const mjModel& model, const mjData& data, int geom,
                            const sim::Vector3& direction) {
  constexpr double kStep = 1e-7;
  policy::Vector point{};
  for (size_t axis = 0; axis < point.size(); ++axis) {
    const auto reach = [&](double step) {
      sim::Vector3 turned = direction;
      turned[axis] += step;
      const double length = mju_normalize3(turned.data());
      return length * sim::ReachAlong(model, data, geom, turned);
    };
    point[axis] = static_cast<float>((reach(kStep) - reach(-kStep)) / (2 * kStep));
  }
  return point;
}

policy::ArmShape HullOf(const mjModel& model, const mjData& data, int geom) {
  policy::ArmShape shape;
  // Fibonacci's lattice spreads the directions evenly.
  for (int i = 0; i < kSupportDirections; ++i) {
    const double z = 1 - (2.0 * i + 1) / kSupportDirections;
    const double angle = 2 * std::numbers::pi * std::numbers::phi * (i + 0.5);
    const double ring = std::sqrt(1 - z * z);
    const policy::Vector point =
        SupportPoint(model, data, geom, {ring * std::cos(angle), ring * std::sin(angle), z});
    shape.centre = policy::Sum(shape.centre, policy::Scaled(point, 1.0F / kSupportDirections));
    if (std::ranges::none_of(shape.points, [&point](const policy::Vector& other) {
          return policy::Length(policy::Difference(point, other)) < 1e-5F;
        }))
      shape.points.push_back(point);
  }
  for (const policy::Vector& point : shape.points)
    shape.radius = std::max(shape.radius, policy::Length(policy::Difference(point, shape.centre)));
  return shape;
}

int LinkThatMoves(int geom, const mjModel& model, const sim::Robot& robot) {
  int link = static_cast<int>(robot.chain.links.size()) - 1;
  while (link >= 0 &&
         !sim::IsCarriedBy(model, model.geom_bodyid[geom],
                           model.jnt_bodyid[robot.roles.driven[robot.chain.links[link].joint]]))
    --link;
  return link;
}

// Whether the joints of the tool's chain give the geom's pose, apart from the opening of a gripper.
bool FollowsTheChain(int geom, const mjModel& model, const sim::Robot& robot) {
  const int link = LinkThatMoves(geom, model, robot);
  if (link == std::ssize(robot.chain.links) - 1) return true;
  const int carrier =
      link < 0 ? 0 : model.jnt_bodyid[robot.roles.driven[robot.chain.links[link].joint]];
  return model.body_weldid[model.geom_bodyid[geom]] == carrier;
}

// The size of a geom, and its position and orientation in the world.
std::vector<double> PlaceOf(ptrdiff_t geom, const mjModel& model, const mjData& data) {
  std::vector<double> place{model.geom_rbound[geom]};
  std::copy_n(&data.geom_xpos[3 * geom], 3, std::back_inserter(place));
  std::copy_n(&data.geom_xmat[9 * geom], 9, std::back_inserter(place));
  return place;
}

}  // namespace

std::vector<int> FixedSurroundings(const Scenario& scenario, task::Environment& environment) {
  const sim::World& world = scenario.task->world;
  const mjModel& model = *world.model;
  const sim::DataPtr nominal(mj_makeData(&model));
  mj_kinematics(&model, nominal.get());
  std::vector<int> fixed;
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (!world.robot.owns_geom[geom] && model.body_weldid[model.geom_bodyid[geom]] == 0)
      fixed.push_back(geom);
  }
  std::vector<std::byte> state(environment.state_bytes());
  for (int episode = 0; episode < kComparedEpisodes; ++episode) {
    environment.Reset(state, {.random = Random(episode), .step_limit = 1},
                      scenario.version.conditions());
    const sim::MutablePhysics drawn = environment.simulator().Open();
    std::erase_if(fixed, [&](int geom) {
      return PlaceOf(geom, drawn.model, drawn.data) != PlaceOf(geom, model, *nominal);
    });
  }
  return fixed;
}

std::vector<policy::ArmShape> ArmShapesOf(const sim::World& world,
                                          std::span<const int> surroundings) {
  const mjModel& model = *world.model;
  const sim::Robot& robot = world.robot;
  const sim::DataPtr data(mj_makeData(&model));
  std::ranges::copy(robot.default_qpos, data->qpos);
  mj_fwdKinematics(&model, data.get());
  mj_collision(&model, data.get());
  std::set<std::pair<int, int>> touching;
  for (const mjContact& contact : std::span(data->contact, data->ncon))
    touching.insert(std::minmax(contact.geom[0], contact.geom[1]));
  for (const policy::ToolSpec::Link& link : robot.chain.links)
    data->qpos[robot.position_indices[link.joint]] = link.reference;
  mj_kinematics(&model, data.get());

  std::vector<policy::ArmShape> shapes;
  std::map<int, int> indices;
  const auto shape_of = [&](int geom) {
    const auto [found, is_new] = indices.try_emplace(geom, shapes.size());
    if (is_new)
      shapes.emplace_back(HullOf(model, *data, geom)).link = LinkThatMoves(geom, model, robot);
    return found->second;
  };
  const auto is_known = [&](int geom) {
    return robot.owns_geom[geom] ? FollowsTheChain(geom, model, robot)
                                 : std::ranges::count(surroundings, geom) > 0;
  };
  const auto is_convex = [&](int geom) {
    return model.geom_type[geom] >= mjGEOM_SPHERE && model.geom_type[geom] <= mjGEOM_MESH;
  };
  const auto is_level_ground = [&](ptrdiff_t geom) {
    return model.geom_type[geom] == mjGEOM_PLANE && data->geom_xmat[9 * geom + 8] > 1 - 1e-9;
  };
  for (const sim::GeomPair& pair : sim::CandidatePairs(model, SIZE_MAX)) {
    if (!is_known(pair.first) || !is_known(pair.second) || !is_convex(pair.second) ||
        touching.contains(std::minmax(pair.first, pair.second)) ||
        LinkThatMoves(pair.first, model, robot) == LinkThatMoves(pair.second, model, robot))
      continue;
    if (is_level_ground(pair.first)) {
      const int shape = shape_of(pair.second);
      shapes[shape].ground_m =
          std::max(shapes[shape].ground_m, static_cast<float>(data->geom_xpos[3 * pair.first + 2]));
    } else if (is_convex(pair.first)) {
      const int first = shape_of(pair.first);
      const int second = shape_of(pair.second);
      shapes[first].avoids.push_back(second);
    }
  }
  return shapes;
}

}  // namespace landfall::transfer

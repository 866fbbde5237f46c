#include "transfer/eval/arm_shapes.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <numbers>
#include <set>

#include "sim/model/geom_pairs.h"
#include "sim/model/geometry.h"

namespace landfall::transfer {
namespace {

// The hull of a sphere's points in this many directions is within 3% of its radius.
constexpr int kSupportDirections = 128;
// The travel that is assumed for a slide joint without a range.
constexpr float kLongestSlideM = 10;

policy::Vector InFloats(const sim::Vector3& vector) {
  return {static_cast<float>(vector[0]), static_cast<float>(vector[1]),
          static_cast<float>(vector[2])};
}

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

policy::ArmShape HullOf(const mjModel& model, const mjData& data, int geom, double play_m) {
  policy::ArmShape shape;
  // Fibonacci's lattice spreads the directions evenly.
  for (int i = 0; i < kSupportDirections; ++i) {
    const double z = 1 - (2.0 * i + 1) / kSupportDirections;
    const double angle = 2 * std::numbers::pi * std::numbers::phi * (i + 0.5);
    const double ring = std::sqrt(1 - z * z);
    const sim::Vector3 direction{ring * std::cos(angle), ring * std::sin(angle), z};
    const policy::Vector point =
        policy::Sum(SupportPoint(model, data, geom, direction),
                    policy::Scaled(InFloats(direction), static_cast<float>(play_m)));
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

// A cube behind a plane, which covers all of the plane that is within `reach_m` of `base`.
policy::ArmShape WallOf(const mjData& data, ptrdiff_t plane, double play_m,
                        const sim::Vector3& base, double reach_m) {
  const mjtNum* frame = &data.geom_xmat[9 * plane];
  sim::Vector3 centre{};
  mju_sub3(centre.data(), base.data(), &data.geom_xpos[3 * plane]);
  mju_mulMatTVec3(centre.data(), frame, centre.data());
  centre[2] = play_m - reach_m;
  const auto in_world = [&](double x, double y, double z) {
    sim::Vector3 point{centre[0] + x, centre[1] + y, centre[2] + z};
    mju_mulMatVec3(point.data(), frame, point.data());
    mju_addTo3(point.data(), &data.geom_xpos[3 * plane]);
    return InFloats(point);
  };
  policy::ArmShape shape{.centre = in_world(0, 0, 0),
                         .radius = static_cast<float>(std::numbers::sqrt3 * reach_m)};
  for (const double x : {-reach_m, reach_m}) {
    for (const double y : {-reach_m, reach_m}) {
      for (const double z : {-reach_m, reach_m}) shape.points.push_back(in_world(x, y, z));
    }
  }
  return shape;
}

// A bound on the distance from `base` to any part of the arm, in any pose.
double ReachM(const mjModel& model, const mjData& data, const sim::Robot& robot,
              const sim::Vector3& base) {
  double reach_m = 0;
  policy::Vector last = InFloats(base);
  for (const policy::ToolSpec::Link& link : robot.chain.links) {
    const policy::JointSpec& joint = robot.joints[link.joint];
    reach_m += policy::Length(policy::Difference(link.anchor, last));
    last = link.anchor;
    if (link.slides) reach_m += std::min(joint.upper_limit - joint.lower_limit, kLongestSlideM);
  }
  double overhang_m = 0;
  for (ptrdiff_t geom = 0; geom < model.ngeom; ++geom) {
    if (robot.owns_geom[geom])
      overhang_m = std::max(
          overhang_m, mju_dist3(&data.geom_xpos[3 * geom], base.data()) + model.geom_rbound[geom]);
  }
  return reach_m + overhang_m;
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

double PlayOf(int geom, const std::map<int, double>& plays_m) {
  return plays_m.contains(geom) ? plays_m.at(geom) : 0;
}

}  // namespace

std::vector<policy::ArmShape> ArmShapesOf(const sim::World& world,
                                          std::span<const Obstacle> obstacles) {
  const mjModel& model = *world.model;
  const sim::Robot& robot = world.robot;
  const sim::DataPtr data(mj_makeData(&model));
  std::ranges::copy(robot.default_qpos, data->qpos);
  mj_fwdKinematics(&model, data.get());
  mj_collision(&model, data.get());
  std::set<std::pair<int, int>> touching;
  for (const mjContact& contact : std::span(data->contact, data->ncon))
    touching.insert(std::minmax(contact.geom[0], contact.geom[1]));
  std::map<int, double> plays_m;
  for (const auto& [geom, play_m] : obstacles) plays_m[geom] = play_m;
  const std::vector<sim::GeomPair> pairs = sim::CandidatePairs(model, SIZE_MAX);
  // A link just above a fixture would always touch the grown fixture, so it gets the nominal one.
  std::set<std::pair<int, int>> snug;
  for (const sim::GeomPair& pair : pairs) {
    const double room_m = 2 * (PlayOf(pair.first, plays_m) + PlayOf(pair.second, plays_m));
    if (room_m > 0 &&
        mj_geomDistance(&model, data.get(), pair.first, pair.second, room_m, nullptr) < room_m)
      snug.emplace(pair.first, pair.second);
  }
  for (const policy::ToolSpec::Link& link : robot.chain.links)
    data->qpos[robot.position_indices[link.joint]] = link.reference;
  mj_kinematics(&model, data.get());

  const policy::Vector first_anchor = robot.chain.links.front().anchor;
  const sim::Vector3 base{first_anchor[0], first_anchor[1], first_anchor[2]};
  std::vector<policy::ArmShape> shapes;
  std::map<std::pair<int, double>, int> indices;
  const auto shape_of = [&](int geom, double play_m) {
    const auto [found, is_new] = indices.try_emplace({geom, play_m}, shapes.size());
    if (!is_new) return found->second;
    shapes.push_back(model.geom_type[geom] == mjGEOM_PLANE
                         ? WallOf(*data, geom, play_m, base, ReachM(model, *data, robot, base))
                         : HullOf(model, *data, geom, play_m));
    shapes.back().link = LinkThatMoves(geom, model, robot);
    return found->second;
  };
  const auto is_known = [&](int geom) {
    return robot.owns_geom[geom] ? FollowsTheChain(geom, model, robot) : plays_m.contains(geom);
  };
  const auto is_convex = [&](int geom) {
    return model.geom_type[geom] >= mjGEOM_SPHERE && model.geom_type[geom] <= mjGEOM_MESH;
  };
  const auto is_level_ground = [&](ptrdiff_t geom) {
    return model.geom_type[geom] == mjGEOM_PLANE && data->geom_xmat[9 * geom + 8] > 1 - 1e-9;
  };
  for (const sim::GeomPair& pair : pairs) {
    if (!is_known(pair.first) || !is_known(pair.second) || !is_convex(pair.second) ||
        touching.contains(std::minmax(pair.first, pair.second)) ||
        LinkThatMoves(pair.first, model, robot) == LinkThatMoves(pair.second, model, robot))
      continue;
    const auto play_of = [&](int geom) {
      return snug.contains({pair.first, pair.second}) ? 0 : PlayOf(geom, plays_m);
    };
    if (is_level_ground(pair.first)) {
      const int shape = shape_of(pair.second, play_of(pair.second));
      const double height_m = data->geom_xpos[3 * pair.first + 2] + play_of(pair.first);
      shapes[shape].ground_m = std::max(shapes[shape].ground_m, static_cast<float>(height_m));
    } else if (is_convex(pair.first) || model.geom_type[pair.first] == mjGEOM_PLANE) {
      const int first = shape_of(pair.first, play_of(pair.first));
      const int second = shape_of(pair.second, play_of(pair.second));
      shapes[first].avoids.push_back(second);
    }
  }
  return shapes;
}

}  // namespace landfall::transfer

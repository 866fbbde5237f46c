#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/geometry.h"
#include "sim/sensing/contact_audit.h"
#include "task/term.h"
#include "task/term_context.h"
#include "task/terms/randomizers.h"

namespace landfall::task {

namespace {

using enum Parameter::Kind;

constexpr int kMostTries = 1000;

Command Velocity(TermContext& context) {
  const std::array ranges = {context.StagedValue("vx_m_s"), context.StagedValue("vy_m_s"),
                             context.StagedValue("yaw_rate_rad_s")};
  return {3, "vx m/s, vy m/s, yaw rate rad/s (base frame)", nullptr,
          [ranges, standing = context.StagedValue("standing_share")](CommandContext& now,
                                                                     std::span<double> values) {
            for (size_t i = 0; i < ranges.size(); ++i) values[i] = now.Uniform(ranges[i]);
            if (now.random.Uniform() < standing.In(now.settings).low) std::ranges::fill(values, 0);
          },
          Mirror::Signs({1, -1, -1})};
}

// How far a point is from the nearest shape, seen from above. The robot and the ground do not
// count, and a shape whose top is above neither the point nor the robot's lowest is ground.
double FreeRadiusAt(std::span<const double> point, const sim::MutablePhysics& physics) {
  constexpr double kSinkingM = 0.01;
  double lowest_m = std::numeric_limits<double>::infinity();
  for (int geom = 0; geom < physics.model.ngeom; ++geom) {
    if (physics.robot.owns_geom[geom])
      lowest_m = std::min(lowest_m, sim::LowestPoint(physics.model, physics.data, geom));
  }
  const double ground_m = std::min(lowest_m + kSinkingM, point[2]);
  double nearest = std::numeric_limits<double>::infinity();
  for (int geom = 0; geom < physics.model.ngeom; ++geom) {
    const int type = physics.model.geom_type[geom];
    if (physics.robot.owns_geom[geom] || type == mjGEOM_PLANE || type == mjGEOM_HFIELD ||
        !sim::Collides(physics.model, geom) ||
        sim::ReachAlong(physics.model, physics.data, geom, {0, 0, 1}) <= ground_m)
      continue;
    const double* centre = &physics.data.geom_xpos[ptrdiff_t{3} * geom];
    sim::Vector3 way = {point[0] - centre[0], point[1] - centre[1], 0};
    mju_normalize3(way.data());
    nearest = std::min(nearest, mju_dot(way.data(), point.data(), 2) -
                                    sim::ReachAlong(physics.model, physics.data, geom, way));
  }
  return nearest;
}

Command Position(TermContext& context) {
  const std::array box = {context.StagedValue("x_m"), context.StagedValue("y_m"),
                          context.StagedValue("z_m")};
  const Range direction = context.Has("direction_rad") ? context.Interval("direction_rad")
                                                       : Range{0, 2 * std::numbers::pi};
  return {
      3, "x, y, z m (world frame)",
      [box, direction, distance = context.StagedValue("distance_m"),
       around = context.Frame("around"), clearance = context.Number("clearance_m"),
       name = context.term_name()](EventContext& now, std::span<double> values) {
        const sim::Vector3 centre = around.PoseIn(now.physics.data).position;
        for (int tries = 0; tries < kMostTries; ++tries) {
          for (size_t i = 0; i < box.size(); ++i) values[i] = centre[i] + now.Uniform(box[i]);
          const double radius = now.Uniform(distance);
          const double heading = now.random.Uniform(direction.low, direction.high);
          values[0] += radius * std::cos(heading);
          values[1] += radius * std::sin(heading);
          if (clearance == 0 || FreeRadiusAt(values, now.physics) >= clearance) return;
        }
        throw sim::MujocoError("commands." + name +
                               " finds no point that is its clearance_m away from every object");
      }};
}

Command Orientation(TermContext& context) {
  return {4, "w x y z (world frame)",
          [angle = context.StagedValue("angle_rad"), around = context.Frame("around"),
           is_level = context.Flag("about_vertical")](EventContext& now, std::span<double> values) {
            const auto [least, most] = angle.In(now.settings);
            // Among all orientations, the density of an angle a goes with sin(a / 2)^2.
            const auto density = [](double a) {
              return std::pow(std::sin(std::min(a, std::numbers::pi) / 2), 2);
            };
            double turn = now.random.Uniform(least, most);
            while (!is_level && now.random.Uniform() * density(most) > density(turn))
              turn = now.random.Uniform(least, most);
            const sim::Vector3 axis =
                is_level ? sim::Vector3{0, 0, now.random.Uniform() < 0.5 ? -1.0 : 1.0}
                         : RandomDirection(now.random);
            mju_axisAngle2Quat(values.data(), axis.data(), turn);
            mju_mulQuat(values.data(), values.data(),
                        around.PoseIn(now.physics.data).quaternion.data());
            // The safety layer's limits are for this sign.
            if (values[0] < 0) mju_scl(values.data(), values.data(), -1, 4);
          }};
}

Command Heading(TermContext& context) {
  return {1, "heading rad (from the world's x axis, to the left)", nullptr,
          [angle = context.StagedValue("angle_rad")](
              CommandContext& now, std::span<double> values) { values[0] = now.Uniform(angle); },
          Mirror::Signs({-1})};
}

bool IsFreeOfContacts(const sim::MutablePhysics& physics) {
  mj_fwdKinematics(&physics.model, &physics.data);
  mj_collision(&physics.model, &physics.data);
  return std::ranges::none_of(
      std::span(physics.data.contact, physics.data.ncon),
      [&physics](const mjContact& contact) { return sim::InvolvesRobot(contact, physics.robot); });
}

// Whether each joint of the tool's chain can move a little either way without a contact. The safety
// layer stops an arm that rushes to a goal with less room than that.
bool HasRoom(const sim::MutablePhysics& physics) {
  constexpr double kRoomRad = 0.08;
  constexpr double kRoomM = 0.02;
  for (const policy::ToolSpec::Link& link : physics.robot.chain.links) {
    double& position = physics.data.qpos[physics.robot.position_indices[link.joint]];
    const double drawn = position;
    for (const double side : {-1, 1}) {
      position = drawn + side * (link.slides ? kRoomM : kRoomRad);
      if (!IsFreeOfContacts(physics)) return false;
    }
    position = drawn;
  }
  return true;
}

// Sets the joints of the tool's chain to random positions in mjData, and returns whether that pose
// is clear of contacts.
bool TryPose(EventContext& now, double offset) {
  const sim::MutablePhysics& physics = now.physics;
  for (const policy::ToolSpec::Link& link : physics.robot.chain.links) {
    const policy::JointSpec& joint = physics.robot.joints[link.joint];
    // A goal on a joint's stop could not be held without touching it.
    const double margin = std::min(0.1, 0.05 * (joint.upper_limit - joint.lower_limit));
    const auto within = [&](double value) {
      return std::clamp(value, joint.lower_limit + margin, joint.upper_limit - margin);
    };
    physics.data.qpos[physics.robot.position_indices[link.joint]] = now.random.Uniform(
        within(joint.default_position - offset), within(joint.default_position + offset));
  }
  return HasRoom(physics) && IsFreeOfContacts(physics);
}

// Advice for when no goal is found, from the contacts of the last pose that was tried.
std::string AdviceOnContacts(const sim::MutablePhysics& physics) {
  for (const mjContact& contact : std::span(physics.data.contact, physics.data.ncon)) {
    if (!sim::InvolvesRobot(contact, physics.robot) || std::ranges::min(contact.geom) < 0) continue;
    const std::vector<std::string> bodies =
        sim::NameSet::Of(physics.model, mjOBJ_BODY)
            .NamesAt(std::array{physics.model.geom_bodyid[contact.geom[0]],
                                physics.model.geom_bodyid[contact.geom[1]]});
    return absl::StrCat("in the last one tried, ", Quoted(bodies[0]), " touches ",
                        Quoted(bodies[1]),
                        ". If two links always overlap, list them in robot.excluded_contacts, and "
                        "if the arm hangs, mount it higher above the ground");
  }
  return "if the arm hangs, mount it higher above the ground";
}

Command ToolPose(TermContext& context) {
  context.Require(context.robot().tool.has_value(), "needs `robot.tool`");
  const bool oriented = context.Flag("orientation");
  return {oriented ? 7 : 3,
          oriented ? "x, y, z m, then w x y z (world frame)" : "x, y, z m (world frame)",
          [tool = context.robot().tool.value_or(sim::Frame{}),
           offset = context.StagedValue("offset_rad"), lowest = context.Number("min_height_m"),
           name = context.term_name()](EventContext& now, std::span<double> values) {
            const sim::MutablePhysics& physics = now.physics;
            const auto& links = physics.robot.chain.links;
            const auto position = [&](size_t i) -> double& {
              return physics.data.qpos[physics.robot.position_indices[links[i].joint]];
            };
            std::array<double, policy::kLongestChain> start{};
            for (size_t i = 0; i < links.size(); ++i) start[i] = position(i);
            sim::FrameReading goal;
            for (int tries = 0;; ++tries) {
              if (tries == kMostTries)
                throw sim::MujocoError("commands." + name +
                                       " finds no pose above its min_height_m that is free of "
                                       "contacts; " +
                                       AdviceOnContacts(physics));
              const bool is_free = TryPose(now, offset.In(now.settings).low);
              goal = tool.PoseIn(physics.data);
              if (is_free && goal.position[2] >= lowest) break;
            }
            std::ranges::copy(goal.position, values.begin());
            if (values.size() == 7) std::ranges::copy(goal.quaternion, &values[3]);
            for (size_t i = 0; i < links.size(); ++i) position(i) = start[i];
            mj_kinematics(&physics.model, &physics.data);
          }};
}

Parameter Interval() {
  return {.name = "interval_s",
          .doc = "The time between draws, in s. By default, time does not renew the command.",
          .limits = {0.001, 3600},
          .is_optional = true};
}

Definition<Command> VelocityTerm() {
  return {"velocity",
          "A target velocity for the base, in its own frame: vx, vy and the yaw rate. It is drawn "
          "uniformly at the start of an episode and again at intervals.",
          {MarkStaged({"vx_m_s",
                       kRange,
                       "[-1, 1]",
                       "The range of the forward velocity, in m/s.",
                       {-100, 100}}),
           MarkStaged({"vy_m_s",
                       kRange,
                       "[-0.5, 0.5]",
                       "The range of the sideways velocity, in m/s. Positive is to the left.",
                       {-100, 100}}),
           MarkStaged({"yaw_rate_rad_s",
                       kRange,
                       "[-1, 1]",
                       "The range of the yaw rate, in rad/s. Positive turns left.",
                       {-100, 100}}),
           MarkStaged({"standing_share",
                       kNumber,
                       "0",
                       "The probability that a draw is all zeros, which tells the robot to stand.",
                       {0, 1}}),
           {"interval_s", kNumber, "5", "The time between draws, in s.", {0.001, 3600}}},
          Velocity,
          CommandKind::kVelocity};
}

Definition<Command> PositionTerm() {
  return {
      "position",
      "A target point in the world frame, in m. It is the "
      "position of `around`, plus the offsets `x_m`, `y_m` and `z_m`, plus `distance_m` in a "
      "random horizontal direction.",
      {{"around", kText, "world",
        "The site, body or geom from whose position the point is measured."},
       MarkStaged({"x_m",
                   kRange,
                   "0",
                   "The range of the offset along the world's x axis, in m.",
                   {-1000, 1000}}),
       MarkStaged({"y_m",
                   kRange,
                   "0",
                   "The range of the offset along the world's y axis, in m.",
                   {-1000, 1000}}),
       MarkStaged({"z_m",
                   kRange,
                   "0",
                   "The range of the offset along the world's z axis, in m.",
                   {-1000, 1000}}),
       MarkStaged({"distance_m",
                   kRange,
                   "0",
                   "The range of a further offset in a random horizontal direction, in m.",
                   {0, 1000}}),
       {.name = "direction_rad",
        .kind = kRange,
        .doc = "The range of that direction, from the world's x axis towards its y axis, in rad. "
               "By default, any.",
        .limits = {-7, 7},
        .is_optional = true},
       {"clearance_m",
        kNumber,
        "0",
        "If above 0, the point keeps this horizontal distance from every shape but the robot and "
        "the ground, in m.",
        {0, 1000}},
       Interval()},
      Position,
      CommandKind::kPoint};
}

}  // namespace

Catalog<Command> CommandTerms() {
  const Catalog<Command> terms = {
      VelocityTerm(),
      PositionTerm(),
      {"tool_pose",
       "A target pose for `robot.tool`, in the world frame. It "
       "is the tool's pose at random joint positions from which each joint can move by 0.08 rad "
       "or 2 cm without a contact, so the tool can reach it.",
       {MarkStaged({"offset_rad",
                    kNumber,
                    "0.8",
                    "The largest offset of each joint from the default pose when the target is "
                    "drawn, in rad.",
                    {0, 100}}),
        {"min_height_m",
         kNumber,
         "0.1",
         "The lowest z coordinate that the target may have in the world frame, in m.",
         {-1000, 1000}},
        {"orientation", kFlag, "true",
         "Whether the command has a quaternion w x y z after the position x y z."},
        Interval()},
       ToolPose,
       CommandKind::kToolPose},
      {"orientation",
       "A target orientation in the world frame, as a quaternion w x y z. It is drawn uniformly "
       "from the orientations that are `angle_rad` away from that of `around`.",
       {{"around", kText, "world",
         "The site, body or geom from whose orientation the target is turned."},
        MarkStaged({"angle_rad",
                    kRange,
                    "[0, 3.1416]",
                    "The range of the angle of the turn, in rad.",
                    {0, 3.1416}}),
        {"about_vertical", kFlag, "false",
         "Whether the turn is about the vertical, in either direction. Otherwise it is about any "
         "axis."},
        Interval()},
       Orientation,
       CommandKind::kOrientation},
      {"heading",
       "A target heading: one angle about the vertical, from the world's x axis towards its y "
       "axis, in rad.",
       {MarkStaged({"angle_rad",
                    kRange,
                    "[-3.1416, 3.1416]",
                    "The range of the heading, in rad.",
                    {-7, 7}}),
        Interval()},
       Heading,
       CommandKind::kHeading},
  };
  return WithCommonParameter({.name = "when",
                              .kind = kText,
                              .doc = "An expression. The command is drawn again after each control "
                                     "step in which it is not 0.",
                              .is_optional = true},
                             terms);
}

CommandKind KindOf(const proto::Entry& command) {
  const Catalog<Command> catalog = CommandTerms();
  return std::ranges::find(catalog, TypeOf(command), &Definition<Command>::type)->traits;
}

}  // namespace landfall::task

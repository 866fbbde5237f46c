#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "sim/sensing/contact_audit.h"
#include "task/term.h"
#include "task/term_context.h"

namespace landfall::task {

namespace {

using enum Parameter::Kind;

Command Velocity(TermContext& context) {
  const std::array ranges = {context.StagedValue("vx_m_s"), context.StagedValue("vy_m_s"),
                             context.StagedValue("yaw_rate_rad_s")};
  const auto interval =
      std::max(1L, std::lround(context.Number("interval_s") / context.world().period_s()));
  return {3, "vx m/s, vy m/s, yaw rate rad/s (base frame)", nullptr,
          [ranges, interval, standing = context.StagedValue("standing_share")](
              CommandContext& now, std::span<double> values) {
            if (now.step % interval != 0) return;
            for (size_t i = 0; i < ranges.size(); ++i) values[i] = now.Uniform(ranges[i]);
            if (now.random.Uniform() < standing.In(now.settings).low) std::ranges::fill(values, 0);
          },
          Mirror::Signs({1, -1, -1})};
}

Command Position(TermContext& context) {
  const std::array box = {context.StagedValue("x_m"), context.StagedValue("y_m"),
                          context.StagedValue("z_m")};
  return {3, "x, y, z m (world frame)",
          [box, distance = context.StagedValue("distance_m"), around = context.Frame("around")](
              EventContext& now, std::span<double> values) {
            const sim::Vector3 centre = around.PoseIn(now.physics.data).position;
            for (size_t i = 0; i < box.size(); ++i) values[i] = centre[i] + now.Uniform(box[i]);
            const double radius = now.Uniform(distance);
            const double heading = now.random.Uniform(0, 2 * std::numbers::pi);
            values[0] += radius * std::cos(heading);
            values[1] += radius * std::sin(heading);
          }};
}

// Sets the joints of the tool's chain to random positions in mjData, and returns whether that pose
// is free of contacts.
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
  mj_fwdKinematics(&physics.model, &physics.data);
  mj_collision(&physics.model, &physics.data);
  return std::ranges::none_of(
      std::span(physics.data.contact, physics.data.ncon),
      [&physics](const mjContact& contact) { return sim::InvolvesRobot(contact, physics.robot); });
}

Command ToolPose(TermContext& context) {
  constexpr int kMostTries = 1000;
  context.Require(context.robot().tool.has_value(), "needs `robot.tool`");
  const bool oriented = context.Flag("orientation");
  return {
      oriented ? 7 : 3,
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
                                   "contacts; if the arm hangs, mount it higher above the ground");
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

}  // namespace

Catalog<Command> CommandTerms() {
  return {
      {"velocity",
       "A velocity of the base in its own frame, drawn uniformly at the start and at intervals.",
       {MarkStaged({"vx_m_s", kRange, "[-1, 1]", "Forwards.", {-100, 100}}),
        MarkStaged({"vy_m_s", kRange, "[-0.5, 0.5]", "To the left.", {-100, 100}}),
        MarkStaged({"yaw_rate_rad_s", kRange, "[-1, 1]", "Turning left.", {-100, 100}}),
        MarkStaged({"standing_share", kNumber, "0", "The share of draws that are all 0.", {0, 1}}),
        {"interval_s", kNumber, "5", "The time between draws.", {0.001, 3600}}},
       Velocity,
       CommandKind::kVelocity},
      {"position",
       "A point in the world, drawn at the start: a frame's position, plus a place in a box, plus "
       "a level step in any direction.",
       {{"around", kText, "world", "A site, a body or a geom."},
        MarkStaged({"x_m", kRange, "0", "The box, along the world's axes.", {-1000, 1000}}),
        MarkStaged({"y_m", kRange, "0", "Likewise.", {-1000, 1000}}),
        MarkStaged({"z_m", kRange, "0", "Likewise.", {-1000, 1000}}),
        MarkStaged({"distance_m", kRange, "0", "The length of the step.", {0, 1000}})},
       Position,
       CommandKind::kPoint},
      {"tool_pose",
       "A pose that the tool can reach, drawn at the start: its pose at random joint positions "
       "that are free of contacts.",
       {MarkStaged({"offset_rad",
                    kNumber,
                    "0.8",
                    "The largest offset of a joint from the default pose.",
                    {0, 100}}),
        {"min_height_m", kNumber, "0.1", "The least height of the tool.", {-1000, 1000}},
        {"orientation", kFlag, "true", "Whether an orientation follows the position."}},
       ToolPose,
       CommandKind::kToolPose},
  };
}

CommandKind KindOf(const proto::Entry& command) {
  const Catalog<Command> catalog = CommandTerms();
  return std::ranges::find(catalog, TypeOf(command), &Definition<Command>::type)->traits;
}

}  // namespace landfall::task

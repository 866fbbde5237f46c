#include "policy/controller/onboard.h"
#include "task/quantities/families.h"

namespace landfall::task::quantities {
namespace {

// Held joints are included only if a name or a pattern selects them.
absl::StatusOr<std::vector<int>> SelectJoints(const sim::Robot& robot, const Names& names) {
  return SelectNames(names.empty() ? robot.DrivenJointNames() : robot.JointNames(), names);
}

// The signal holds every joint with a servo, and the feature picks the wanted joints from it.
Observation OfJoints(TermContext& context, bool of_positions) {
  const sim::Robot& robot = context.robot();
  std::vector<int> picks;
  for (int i = 0; i < robot.driven_joint_count(); ++i) {
    if (!of_positions || !robot.joints[i].is_unbounded()) picks.push_back(i);
  }
  if (context.Has("joints")) picks = context.Select("joints", robot.JointNames());
  context.Require(!picks.empty(),
                  robot.driven_joint_count() == 0
                      ? "needs a driven joint"
                      : "has no joint to read, since wheels' angles grow without bound; remove it");
  Observation out{.signal = of_positions
                                ? SensorSignal(policy::EncoderInput(robot.joint_count()),
                                               &sim::Readings::encoder_position)
                                : SensorSignal(policy::JointVelocityInput(robot.joint_count()),
                                               &sim::Readings::joint_velocity),
                  .mirror = context.table().symmetry.joints.Picked(picks)};
  for (size_t i = 0; of_positions && i < picks.size(); ++i)
    out.feature.offset.push_back(robot.joints[picks[i]].default_position);
  if (std::ssize(picks) < robot.joint_count() || !std::ranges::is_sorted(picks))
    out.feature.picks = picks;
  return out;
}

Parameter JointsParameter(const char* doc) {
  return {.name = "joints", .kind = Parameter::Kind::kNames, .doc = doc, .is_optional = true};
}

}  // namespace

void AddJoints(Definitions& all) {
  const auto reading = [&all](const char* name, const char* doc,
                              std::vector<double> sim::Readings::* array) {
    all.push_back(
        {name, "[JOINTS]", doc, 0, kAny, [array](TermContext& context, const Names& names) {
           return IndexedSource(
               SelectJoints(context.robot(), names),
               [array](const View& view, int i) { return (view.robot.*array)[i]; });
         }});
  };
  reading("joint_pos", "The driven joints' true positions.", &sim::Readings::joint_position);
  all.back().observation = {
      .doc = "What the encoders read, less the default pose.",
      .parameters = {JointsParameter(
          "Driven or held joints. By default the driven ones, without wheels.")},
      .bind = [](TermContext& context) { return OfJoints(context, /*of_positions=*/true); }};
  reading("joint_vel", "Their velocities.", &sim::Readings::joint_velocity);
  all.back().observation = {
      .doc = "The joints' velocities, as the encoders give them.",
      .parameters = {JointsParameter("Driven or held joints. By default the driven ones.")},
      .bind = [](TermContext& context) { return OfJoints(context, /*of_positions=*/false); }};
  reading("joint_torque", "Their torques in the last physics step.", &sim::Readings::joint_torque);
  const auto constant = [&all](const char* name, const char* doc,
                               float policy::JointSpec::* field) {
    all.push_back(
        {name, "[JOINTS]", doc, 0, kAny, [field](TermContext& context, const Names& names) {
           return IndexedSource(SelectJoints(context.robot(), names),
                                [field, joints = context.robot().joints](const View&, int i) {
                                  return joints[i].*field;
                                });
         }});
  };
  constant("default_pose", "`robot.default_pose`.", &policy::JointSpec::default_position);
  constant("joint_lower", "The low ends of their ranges.", &policy::JointSpec::lower_limit);
  constant("joint_upper", "The high ends.", &policy::JointSpec::upper_limit);
  constant("speed_limit", "`robot.speed_limit`.", &policy::JointSpec::speed_limit);
  constant("torque_limit", "`robot.torque_limit`.", &policy::JointSpec::torque_limit);
}

}  // namespace landfall::task::quantities

#include "policy/controller/onboard.h"
#include "task/quantities/families.h"

namespace landfall::task::quantities {
namespace {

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
                      : "has no joint to read: all driven joints are wheels, whose angles grow "
                        "without bound; remove the term, or use `joint_sin_cos`");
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
  reading("joint_pos", "The joints' true positions, in rad or m.", &sim::Readings::joint_position);
  all.back().observation = {
      .doc = "The joint encoders' readings minus `robot.default_pose`, in rad or m.",
      .parameters = {JointsParameter(
          "The driven or held joints to read. The default is all driven joints except wheels.")},
      .bind = [](TermContext& context) { return OfJoints(context, /*of_positions=*/true); }};
  reading("joint_vel", "The joints' true velocities, in rad/s or m/s.",
          &sim::Readings::joint_velocity);
  all.back().observation = {
      .doc = "The joints' velocities as the encoders report them, in rad/s or m/s.",
      .parameters = {JointsParameter(
          "The driven or held joints to read. The default is all driven joints.")},
      .bind = [](TermContext& context) { return OfJoints(context, /*of_positions=*/false); }};
  reading("joint_torque", "The joints' torques in the last physics step, in N m or N.",
          &sim::Readings::joint_torque);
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
  constant("default_pose", "The joints' positions in `robot.default_pose`, in rad or m.",
           &policy::JointSpec::default_position);
  constant("joint_lower", "The lower limits of the joints' positions, in rad or m.",
           &policy::JointSpec::lower_limit);
  constant("joint_upper", "The upper limits of the joints' positions, in rad or m.",
           &policy::JointSpec::upper_limit);
  constant("speed_limit", "The joints' speed limits (`robot.speed_limit`), in rad/s or m/s.",
           &policy::JointSpec::speed_limit);
  constant("torque_limit", "The joints' torque limits (`robot.torque_limit`), in N m or N.",
           &policy::JointSpec::torque_limit);
}

}  // namespace landfall::task::quantities

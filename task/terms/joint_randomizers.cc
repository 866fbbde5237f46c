#include <initializer_list>

#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

auto OfModel(sim::ModelPatch::Field field) {
  return [field](TermContext& context, Change change) {
    if (field == &mjModel::dof_armature) context.world().patch.AddInertial(context.model());
    context.world().patch.Add(field, context.model().nv);
    return ForEachJoint(context, [=](int joint, double draw, sim::MutablePhysics& physics) {
      double& value = (physics.model.*field)[physics.robot.velocity_indices[joint]];
      value = ApplyChange(change, value, draw);
    });
  };
}

auto OfServo(std::span<double> sim::ServoSettings::* setting) {
  return [setting](TermContext& context, Change change) {
    return ForEachJoint(context, [=](int joint, double draw, sim::MutablePhysics& physics) {
      double& value = (physics.servo().*setting)[joint];
      value = ApplyChange(change, value, draw);
    });
  };
}

Randomizer Gains(TermContext& context) {
  return ForEachJoint(context, [](int joint, double scale, sim::MutablePhysics& physics) {
    physics.servo().kp[joint] *= scale;
    physics.servo().kd[joint] *= scale;
  });
}

// MuJoCo has one spring for each joint, so the added spring is merged with the model's own.
Randomizer Spring(TermContext& context) {
  context.world().patch.Add(&mjModel::jnt_stiffness, context.model().njnt);
  context.world().patch.Add(&mjModel::qpos_spring, context.model().nq);
  return ForEachJoint(context, [](int joint, double added, sim::MutablePhysics& physics) {
    if (added == 0) return;
    double& stiffness = physics.model.jnt_stiffness[physics.robot.joint_ids[joint]];
    double& rest = physics.model.qpos_spring[physics.robot.position_indices[joint]];
    rest = (stiffness * rest + added * physics.robot.joints[joint].default_position) /
           (stiffness + added);
    stiffness += added;
  });
}

}  // namespace

Catalog<Randomizer> JointRandomizers() {
  const std::vector<Parameter> joints =
      SelectionParameters("joints", "'*'", "The driven or held joints to change.");
  Catalog<Randomizer> catalog;
  for (const RandomizedProperty& property : std::initializer_list<RandomizedProperty>{
           {"joint_damping",
            "",
            "N m s/rad",
            "each joint's viscous friction",
            {0, 1e6},
            joints,
            OfModel(&mjModel::dof_damping),
            Category::kJointDamping},
           {"joint_friction",
            "_nm",
            "N m",
            "each joint's Coulomb friction",
            {0, 1e6},
            joints,
            OfModel(&mjModel::dof_frictionloss),
            Category::kJointFriction},
           {"armature",
            "_kg_m2",
            "kg m^2",
            "each joint's armature (the rotor's inertia as seen at the joint)",
            {0, 1e4},
            joints,
            OfModel(&mjModel::dof_armature),
            Category::kRotorInertia},
           {"kp",
            "",
            "N m/rad",
            "each servo's position gain kp",
            {0, 1e9},
            joints,
            OfServo(&sim::ServoSettings::kp),
            Category::kOneServoGain},
           {"kd",
            "",
            "N m s/rad",
            "each servo's velocity gain kd",
            {0, 1e9},
            joints,
            OfServo(&sim::ServoSettings::kd),
            Category::kOneServoGain},
           {"torque_limit",
            "_nm",
            "N m",
            "each servo's torque (or current) limit",
            {0, 1e9},
            joints,
            OfServo(&sim::ServoSettings::torque_limit),
            Category::kTorqueLimit}}) {
    AddScaleOffsetAndSet(property, catalog);
  }
  catalog.push_back({"actuator_gain_scale",
                     "Scales each servo's gains kp and kd by the same factor.",
                     DrawnFrom({0, 100}, joints),
                     Gains,
                     {Category::kServoGains, Change::kScale}});
  catalog.push_back({"joint_spring_nm_rad",
                     "Adds a spring of this stiffness, in N m/rad, that pulls each joint towards "
                     "the default pose, as hoses, wiring and covers do.",
                     DrawnFrom({0, 1e9}, joints), Spring, Category::kOtherMotorEffect});
  return catalog;
}

}  // namespace landfall::task

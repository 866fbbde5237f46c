#include <cmath>
#include <initializer_list>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;
using sim::Motors;
using sim::MutablePhysics;

// `change` takes an index, its draw and the physics.
template <typename Change>
Randomizer ForEach(std::vector<int> indices, Change change) {
  return {[indices = std::move(indices), change](Draw& draw, MutablePhysics& physics) {
    for (const int index : indices) change(index, draw.Next(), physics);
  }};
}

template <typename Change>
Randomizer ForEachJoint(TermContext& context, Change change) {
  return ForEach(context.Select("joints", context.robot().JointNames()), change);
}

// The same, with the actuators after the joints.
template <typename Change>
Randomizer ForEachOutput(TermContext& context, Change change) {
  return ForEach(context.Select("joints", context.robot().OutputNames()), change);
}

auto OfModel(sim::ModelPatch::Field field) {
  return [field](TermContext& context, Quantity::Change change) {
    if (field == &mjModel::dof_armature) context.world().patch.AddInertial(context.model());
    context.world().patch.Add(field, context.model().nv);
    return ForEachJoint(context, [=](int joint, double draw, MutablePhysics& physics) {
      double& value = (physics.model.*field)[physics.robot.velocity_indices[joint]];
      value = Quantity::Changed(change, value, draw);
    });
  };
}

auto OfServo(std::span<double> sim::ServoSettings::* setting) {
  return [setting](TermContext& context, Quantity::Change change) {
    return ForEachJoint(context, [=](int joint, double draw, MutablePhysics& physics) {
      double& value = (physics.servo().*setting)[joint];
      value = Quantity::Changed(change, value, draw);
    });
  };
}

void Use(TermContext& context, std::initializer_list<Motors::Parameter> parameters) {
  for (const Motors::Parameter parameter : parameters)
    context.world().motor_parameters.set(parameter);
}

auto AddTo(Motors::Parameter parameter) {
  return [parameter](TermContext& context) {
    Use(context, {parameter});
    if (parameter == Motors::kLoadFriction)
      context.world().patch.Add(&mjModel::dof_frictionloss, context.model().nv);
    return ForEachJoint(context, [parameter](int joint, double draw, MutablePhysics& physics) {
      physics.motor(parameter)[joint] += draw;
    });
  };
}

void RequireTorqueLimits(TermContext& context) {
  for (const int index : context.Select("joints", context.robot().JointNames())) {
    const policy::JointSpec& joint = context.robot().joints[index];
    context.Require(std::isfinite(joint.torque_limit),
                    absl::StrCat("needs `robot.torque_limit` for ", Quoted(joint.name)));
  }
}

Randomizer Gains(TermContext& context) {
  return ForEachJoint(context, [](int joint, double scale, MutablePhysics& physics) {
    physics.servo().kp[joint] *= scale;
    physics.servo().kd[joint] *= scale;
  });
}

Randomizer Strength(TermContext& context) {
  Use(context, {Motors::kWeakness});
  return ForEachOutput(context, [](int joint, double scale, MutablePhysics& physics) {
    double& weakness = physics.motor(Motors::kWeakness)[joint];
    weakness = 1 - (1 - weakness) * scale;
  });
}

Randomizer Lag(TermContext& context) {
  Use(context, {Motors::kLag});
  return ForEachOutput(context, [](int joint, double lag_ms, MutablePhysics& physics) {
    physics.motor(Motors::kLag)[joint] =
        lag_ms > 0 ? std::exp(-1000 * physics.model.opt.timestep / lag_ms) : 0;
  });
}

Randomizer TorqueSpeedLine(TermContext& context) {
  RequireTorqueLimits(context);
  Use(context, {Motors::kStallTorque, Motors::kTorquePerSpeed});
  return ForEachJoint(context, [ratio = context.Number("stall_ratio")](int joint, double speed,
                                                                       MutablePhysics& physics) {
    const double stall = ratio * physics.robot.joints[joint].torque_limit;
    physics.motor(Motors::kStallTorque)[joint] = stall;
    physics.motor(Motors::kTorquePerSpeed)[joint] = stall / speed;
  });
}

Randomizer HeatFade(TermContext& context) {
  RequireTorqueLimits(context);
  Use(context, {Motors::kHeatFade, Motors::kHeatRate});
  return ForEachJoint(context, [rate = 1 / context.Number("time_s")](int joint, double fade,
                                                                     MutablePhysics& physics) {
    physics.motor(Motors::kHeatFade)[joint] = fade;
    physics.motor(Motors::kHeatRate)[joint] = rate;
  });
}

}  // namespace

Catalog<Randomizer> JointRandomizers() {
  const std::vector<Parameter> joints = Among("joints", "'*'", "The driven joints.");
  Catalog<Randomizer> catalog;
  for (const Quantity& quantity : std::initializer_list<Quantity>{
           {"joint_damping",
            "",
            "viscous friction, in N m s/rad.",
            {0, 1e6},
            joints,
            OfModel(&mjModel::dof_damping)},
           {"joint_friction",
            "_nm",
            "Coulomb friction.",
            {0, 1e6},
            joints,
            OfModel(&mjModel::dof_frictionloss)},
           {"armature",
            "_kg_m2",
            "the rotors' inertia at the joint.",
            {0, 1e4},
            joints,
            OfModel(&mjModel::dof_armature)},
           {"kp", "", "the servos' kp.", {0, 1e9}, joints, OfServo(&sim::ServoSettings::kp)},
           {"kd", "", "the servos' kd.", {0, 1e9}, joints, OfServo(&sim::ServoSettings::kd)},
           {"torque_limit",
            "_nm",
            "the torque, or current, limit.",
            {0, 1e9},
            joints,
            OfServo(&sim::ServoSettings::torque_limit)}}) {
    AddEveryWayToChange(quantity, catalog);
  }
  const auto add = [&](const char* type, const char* doc, sim::Limits limits,
                       std::function<Randomizer(TermContext&)> bind,
                       std::vector<Parameter> more = {}) {
    more.insert(more.begin(), joints.begin(), joints.end());
    catalog.push_back({type, doc, DrawnFrom(limits, more), std::move(bind)});
  };
  add("actuator_gain_scale", "Scales the servos' kp and kd together.", {0, 100}, Gains);
  add("strength_scale", "Scales the torque that a motor delivers, or an actuator's control.",
      {0, 100}, Strength);
  add("joint_zero_offset_rad",
      "Adds to the encoders' readings, for the servo and the policy alike.", {-1, 1},
      AddTo(Motors::kZeroOffset));
  add("dead_band_nm", "Takes this much off the size of every torque.", {0, 1e6},
      AddTo(Motors::kDeadBand));
  add("load_friction", "Adds Coulomb friction of this share of the motor's torque.", {0, 1},
      AddTo(Motors::kLoadFriction));
  add("motor_lag_ms", "The time constant with which a torque or a control follows.", {0, 1e4}, Lag);
  add("no_load_speed_rad_s", "A DC motor: its torque falls along a line, to 0 at this speed.",
      {1e-3, 1e5}, TorqueSpeedLine,
      {{"stall_ratio",
        kNumber,
        "1",
        "Where the line starts, over the nominal torque limit.",
        {0.01, 1000}}});
  add("heat_fade",
      "The share of its torque that a motor loses after long at its limit. Heat follows the "
      "squared torque, from cold.",
      {0, 1}, HeatFade, {{"time_s", kNumber, "5", "The heat's time constant.", {0.01, 1e5}}});
  return catalog;
}

}  // namespace landfall::task

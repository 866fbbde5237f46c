// The motor effects that act between a servo's torque and its joint, each with the randomizer that
// draws its parameters.
#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

using sim::MotorEffect;
using sim::MotorStep;

// The order in which the effects act.
enum MotorStage : uint8_t {
  kDeadBandStage,
  kTorqueSpeedStage,
  kHeatStage,
  kStrengthStage,
  kLagStage,
  kCoggingStage
};

// The parameter is the dead band, in N m. A smaller torque becomes 0, and a larger one is reduced
// by it.
constexpr MotorEffect kDeadBand = {
    .name = "dead_band", .order = kDeadBandStage, .apply = [](const MotorStep& step) {
      const std::span<const double> band = step.Parameter(0);
      for (size_t i = 0; i < band.size(); ++i)
        step.torques[i] -= std::clamp(step.torques[i], -band[i], band[i]);
    }};

// The torque is at most stall - slope x speed. The parameters are the stall torque in N m, and the
// slope in N m s/rad.
void FollowTorqueSpeedLine(const MotorStep& step) {
  const std::span<const double> stall = step.Parameter(0);
  for (size_t i = 0; i < step.velocities.size(); ++i) {
    if (stall[i] == 0) continue;
    // Beyond the no-load speed the motor brakes, but the driver still limits its current.
    const double back_emf = step.Parameter(1)[i] * step.velocities[i];
    step.torques[i] =
        std::clamp(std::clamp(step.torques[i], -stall[i] - back_emf, stall[i] - back_emf),
                   -step.torque_limits[i], step.torque_limits[i]);
  }
}

bool IsTooFastForItsTorque(const MotorStep& step, size_t joint) {
  const double stall = step.Parameter(0)[joint];
  return stall > 0 &&
         std::abs(step.torques[joint] + step.Parameter(1)[joint] * step.velocities[joint]) > stall;
}

constexpr MotorEffect kTorqueSpeed = {.name = "torque_speed",
                                      .order = kTorqueSpeedStage,
                                      .parameter_count = 2,
                                      .apply = FollowTorqueSpeedLine,
                                      .saturates = IsTooFastForItsTorque};

// The parameters are the share of the torque that is lost when hot, and 1 / the heat's time
// constant, in 1/s. The memory is the heat, which is 1 after a long time at the torque limit.
void FadeWithHeat(const MotorStep& step) {
  for (size_t i = 0; i < step.torques.size(); ++i) {
    const double load = step.torque_limits[i] > 0 ? step.torques[i] / step.torque_limits[i] : 0;
    step.memory[i] +=
        std::min(1.0, step.Parameter(1)[i] * step.timestep_s) * (load * load - step.memory[i]);
    step.torques[i] *= 1 - step.Parameter(0)[i] * step.memory[i];
  }
}

constexpr MotorEffect kHeat = {.name = "heat",
                               .order = kHeatStage,
                               .parameter_count = 2,
                               .remembers = true,
                               .apply = FadeWithHeat};

// The parameter is the share of the torque that is missing, which is negative for a strong motor.
constexpr MotorEffect kStrength = {
    .name = "strength", .order = kStrengthStage, .apply = [](const MotorStep& step) {
      for (size_t i = 0; i < step.torques.size(); ++i) step.torques[i] *= 1 - step.Parameter(0)[i];
    }};

// A first-order lag. The parameter is the share of the last physics step's torque that remains.
void ApplyLag(const MotorStep& step) {
  for (size_t i = 0; i < step.torques.size(); ++i)
    step.torques[i] = step.memory[i] =
        std::lerp(step.torques[i], step.memory[i], step.Parameter(0)[i]);
}

constexpr MotorEffect kLag = {.name = "lag",
                              .order = kLagStage,
                              .remembers = true,
                              .starts_at_control = true,
                              .apply = ApplyLag};

// The parameters are the ripple's amplitude in N m, its cycles in a turn of the joint, and its
// phase in rad.
void AddCogging(const MotorStep& step) {
  for (size_t i = 0; i < step.positions.size(); ++i)
    step.torques[i] += step.Parameter(0)[i] *
                       std::sin(step.Parameter(1)[i] * step.positions[i] + step.Parameter(2)[i]);
}

constexpr MotorEffect kCogging = {
    .name = "cogging", .order = kCoggingStage, .parameter_count = 3, .apply = AddCogging};

// Like ForEachJoint, but `joints` may also select the model's own actuators, whose indices follow
// the joints'.
template <typename Function>
Randomizer ForEachOutput(TermContext& context, Function change) {
  return ForEach(context.Select("joints", context.robot().OutputNames()), change);
}

// Adds each draw to the effect's one parameter.
auto AddTo(const MotorEffect& effect) {
  return [&effect](TermContext& context) {
    context.world().motor_effects.push_back(&effect);
    if (&effect == &sim::kLoadFriction)
      context.world().patch.Add(&mjModel::dof_frictionloss, context.model().nv);
    return ForEachJoint(context, [&effect](int joint, double draw, sim::MutablePhysics& physics) {
      physics.motor(effect)[joint] += draw;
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

Randomizer Strength(TermContext& context) {
  context.world().motor_effects.push_back(&kStrength);
  return ForEachOutput(context, [](int joint, double scale, sim::MutablePhysics& physics) {
    double& weakness = physics.motor(kStrength)[joint];
    weakness = 1 - (1 - weakness) * scale;
  });
}

Randomizer Lag(TermContext& context) {
  context.world().motor_effects.push_back(&kLag);
  return ForEachOutput(context, [](int joint, double lag_ms, sim::MutablePhysics& physics) {
    physics.motor(kLag)[joint] =
        lag_ms > 0 ? std::exp(-1000 * physics.model.opt.timestep / lag_ms) : 0;
  });
}

Randomizer TorqueSpeedLine(TermContext& context) {
  RequireTorqueLimits(context);
  context.world().motor_effects.push_back(&kTorqueSpeed);
  return ForEachJoint(context, [ratio = context.Number("stall_ratio")](
                                   int joint, double speed, sim::MutablePhysics& physics) {
    const double stall = ratio * physics.robot.joints[joint].torque_limit;
    physics.motor(kTorqueSpeed, 0)[joint] = stall;
    physics.motor(kTorqueSpeed, 1)[joint] = stall / speed;
  });
}

Randomizer HeatFade(TermContext& context) {
  RequireTorqueLimits(context);
  context.world().motor_effects.push_back(&kHeat);
  return ForEachJoint(context, [rate = 1 / context.Number("time_s")](int joint, double fade,
                                                                     sim::MutablePhysics& physics) {
    physics.motor(kHeat, 0)[joint] = fade;
    physics.motor(kHeat, 1)[joint] = rate;
  });
}

Randomizer Cogging(TermContext& context) {
  context.world().motor_effects.push_back(&kCogging);
  return {.apply =
              [joints = context.Select("joints", context.robot().JointNames()),
               cycles = context.Number("cycles"),
               phase = context.Interval("phase_rad")](Draw& draw, sim::MutablePhysics& physics) {
                for (const int joint : joints) {
                  physics.motor(kCogging, 0)[joint] = draw.Next();
                  physics.motor(kCogging, 1)[joint] = cycles;
                  physics.motor(kCogging, 2)[joint] = draw.random().Uniform(phase.low, phase.high);
                }
              },
          .can_be_fitted = context.Interval("phase_rad").low == context.Interval("phase_rad").high};
}

}  // namespace

Catalog<Randomizer> MotorRandomizers() {
  const auto of_joints = [](sim::Limits limits, const std::vector<Parameter>& more = {}) {
    std::vector<Parameter> all =
        SelectionParameters("joints", "'*'", "The driven or held joints to change.");
    all.insert(all.end(), more.begin(), more.end());
    return DrawnFrom(limits, all);
  };
  using enum Parameter::Kind;
  return {
      {"strength_scale",
       "Scales the torque that each motor delivers. `joints` may also name `robot.actuators`, "
       "whose controls it scales.",
       of_joints({0, 100}),
       Strength,
       {Category::kMotorStrength, Change::kScale}},
      {"joint_zero_offset_rad",
       "Adds an offset to each joint encoder's reading, in rad. Both the servo and the policy see "
       "the offset.",
       of_joints({-1, 1}),
       AddTo(sim::kZeroOffset),
       {Category::kEncoderOffset, Change::kOffset}},
      {"dead_band_nm",
       "A dead band, in N m. A smaller torque becomes 0, and a larger one is reduced by this much.",
       of_joints({0, 1e6}), AddTo(kDeadBand), Category::kOtherMotorEffect},
      {"load_friction",
       "Adds Coulomb friction that is proportional to the load: this share of the motor's torque.",
       of_joints({0, 1}), AddTo(sim::kLoadFriction), Category::kLoadFriction},
      {"motor_lag_ms",
       "The time constant of a first-order lag in each motor's torque, in ms. `joints` may also "
       "name `robot.actuators`, whose controls then lag.",
       of_joints({0, 1e4}), Lag, Category::kMotorLag},
      {"no_load_speed_rad_s",
       "The no-load speed of a DC motor, in rad/s. The available torque falls linearly from the "
       "stall torque at rest to 0 at this speed.",
       of_joints({1e-3, 1e5},
                 {{"stall_ratio",
                   kNumber,
                   "1",
                   "The stall torque, as a multiple of the joint's nominal torque limit.",
                   {0.01, 1000}}}),
       TorqueSpeedLine, Category::kOtherMotorEffect},
      {"cogging_nm",
       "The amplitude, in N m, of a torque ripple that depends on the joint's angle, as from a "
       "motor's cogging or a gear's teeth.",
       of_joints({0, 1e6}, {{"cycles",
                             kNumber,
                             "",
                             "The number of ripple cycles in one turn of the joint.",
                             {0.001, 1e5}},
                            {"phase_rad",
                             kRange,
                             "[-3.1416, 3.1416]",
                             "The range from which each joint draws the ripple's phase, in rad. To "
                             "fit `cogging_nm` to logs, give one number.",
                             {-10, 10}}}),
       Cogging, Category::kOtherMotorEffect},
      {"heat_fade",
       "The share of its torque that a motor loses after a long time at its torque limit. The "
       "motor starts each episode cold, and heats with the square of its torque.",
       of_joints({0, 1}, {{"time_s",
                           kNumber,
                           "5",
                           "The time constant with which the motor heats and cools, in s.",
                           {0.01, 1e5}}}),
       HeatFade, Category::kMotorStrength},
  };
}

}  // namespace landfall::task

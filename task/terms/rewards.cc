#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "task/expression/compile.h"
#include "task/term.h"
#include "task/term_context.h"
#include "task/terms/audit.h"
#include "task/terms/expressions.h"
#include "task/terms/gait.h"
#include "task/terms/tracking.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;

double Square(double value) { return value * value; }

Catalog<Reward> BaseTerms() {
  return {
      {"alive",
       "The constant 1, which rewards the episode for going on.",
       {},
       [](TermContext& /*context*/) -> Reward { return [](const View& /*view*/) { return 1.0; }; }},

      {"track_velocity",
       "exp(-(error / width)^2), where the error is between the base's x-y velocity and the "
       "`velocity` command, in the base's frame.",
       {{"width_m_s",
         kNumber,
         "0.5",
         "The velocity error at which the term falls to 1/e, in m/s.",
         {0.001, 100}}},
       [](TermContext& context) -> Reward {
         return [start = context.RequireCommand("velocity"),
                 width = context.Number("width_m_s")](const View& view) {
           return std::exp(-SquaredPlanarVelocityError(view, start) / Square(width));
         };
       }},

      {"track_yaw_rate",
       "exp(-(error / width)^2), where the error is between the base's yaw rate and the `velocity` "
       "command.",
       {{"width_rad_s",
         kNumber,
         "0.5",
         "The yaw rate error at which the term falls to 1/e, in rad/s.",
         {0.001, 100}}},
       [](TermContext& context) -> Reward {
         return [start = context.RequireCommand("velocity"),
                 width = context.Number("width_rad_s")](const View& view) {
           return std::exp(-Square(YawRateError(view, start) / width));
         };
       }},

      {"vertical_velocity",
       "The square of the base's velocity along its own z axis, in (m/s)^2.",
       {},
       [](TermContext& /*context*/) -> Reward {
         return [](const View& view) { return Square(view.robot.base_linear_velocity[2]); };
       }},

      {"roll_pitch_rate",
       "The sum of the squares of the base's roll and pitch rates in its own frame, in (rad/s)^2.",
       {},
       [](TermContext& /*context*/) -> Reward {
         return [](const View& view) {
           const sim::Vector3& rate = view.robot.base_angular_velocity;
           return Square(rate[0]) + Square(rate[1]);
         };
       }},

      {"tilt",
       "The squared sine of the base's tilt from upright.",
       {},
       [](TermContext& /*context*/) -> Reward {
         return [](const View& view) {
           return Square(view.robot.gravity[0]) + Square(view.robot.gravity[1]);
         };
       }},

      {"contact",
       "How many of the geoms touch something other than the robot.",
       {{"geoms", kNames, "", "The geoms to count."}},
       [](TermContext& context) -> Reward {
         return [geoms = context.Select("geoms", mjOBJ_GEOM)](const View& view) {
           double count = 0;
           for (const int geom : geoms) count += view.robot.touching[geom];
           return count;
         };
       }},
  };
}

Catalog<Reward> StandingTerms() {
  return {
      {"standing_speed",
       "While the command is all zeros, the base's x-y speed in m/s plus its absolute yaw rate in "
       "rad/s. Otherwise 0.",
       {},
       [](TermContext& context) -> Reward {
         return [start = context.RequireCommand("velocity")](const View& view) {
           if (!IsCommandZero(view)) return 0.0;
           return std::sqrt(SquaredPlanarVelocityError(view, start)) +
                  std::abs(YawRateError(view, start));
         };
       }},
      {"standing_feet_up",
       "While the command is all zeros, the number of feet that touch nothing. Otherwise 0.",
       {},
       [](TermContext& context) -> Reward {
         context.RequireFeet();
         return [](const View& view) {
           if (!IsCommandZero(view)) return 0.0;
           return static_cast<double>(
               std::ranges::count(view.robot.feet, false, &sim::FootReading::touching));
         };
       }},
  };
}

Reward JointLimits(TermContext& context) {
  return [joints = context.robot().joints, share = context.Number("share")](const View& view) {
    double sum = 0;
    for (size_t i = 0; i < joints.size(); ++i) {
      const double low = joints[i].lower_limit;
      const double high = joints[i].upper_limit;
      if (!std::isfinite(high - low)) continue;
      const double from_middle = std::abs(view.robot.joint_position[i] - std::midpoint(low, high));
      sum += std::max(0.0, from_middle - share * (high - low) / 2);
    }
    return sum;
  };
}

Catalog<Reward> JointTerms() {
  return {
      {"torque",
       "The sum of the squared joint torques, in (N m)^2.",
       {},
       [](TermContext& /*context*/) -> Reward {
         return [](const View& view) {
           double sum = 0;
           for (const double torque : view.robot.joint_torque) sum += Square(torque);
           return sum;
         };
       }},

      {"action_rate",
       "The sum of the squared changes in the action since the previous control step.",
       {},
       [](TermContext& /*context*/) -> Reward {
         return [](const View& view) {
           double sum = 0;
           for (size_t i = 0; i < view.action.size(); ++i) {
             sum += Square(view.action[i] - view.previous_action[i]);
           }
           return sum;
         };
       }},

      {"pose",
       "The weighted sum of the joints' squared distances from the default pose, in rad^2. Wheels "
       "do not count.",
       {{"joint_weights",
         kNumberByName,
         "1",
         "Each joint's weight in the sum: one number for all, or a mapping by joint. Joints that a "
         "mapping leaves out have the weight 0.",
         {0, 1e6}}},
       [](TermContext& context) -> Reward {
         return [weights = context.Assign("joint_weights", context.robot().JointNames(), 0),
                 joints = context.robot().joints](const View& view) {
           double sum = 0;
           for (size_t i = 0; i < joints.size(); ++i) {
             if (joints[i].is_unbounded()) continue;
             sum += weights[i] * Square(view.robot.joint_position[i] - joints[i].default_position);
           }
           return sum;
         };
       }},

      {"joint_limits",
       "How far the joints are outside the middle of their ranges, summed over the joints, in rad "
       "or m. It keeps a robot off its hard stops.",
       {{"share",
         kNumber,
         "0.9",
         "The share of each joint's range, around its middle, in which the term is 0.",
         {0, 1}}},
       JointLimits},
  };
}

Reward OnTermination(TermContext& context) {
  if (!context.Has("terminations"))
    return
        [](const View& view) { return view.termination >= 0 && !view.has_succeeded ? 1.0 : 0.0; };
  const sim::NameSet all("termination", context.table().terminations);
  return [named = context.Select("terminations", all)](const View& view) {
    return static_cast<double>(std::ranges::count(named, view.termination));
  };
}

Catalog<Reward> OneOffTerms() {
  return {
      {"bonus",
       "One-off. Earns `weight` times `value` in a control step, however long the step is.",
       {{"value", kText, "", "An expression that gives one number, such as a condition."}},
       [](TermContext& context) { return expression::CompileNumber(context, "value"); },
       {.is_one_off = true}},
      {"termination",
       "One-off. Earns `weight` in the control step in which a termination ends the episode.",
       {{.name = "terminations",
         .kind = kNames,
         .doc = "The terminations that count. By default, any that ends the episode as a failure.",
         .is_optional = true}},
       OnTermination,
       {.is_one_off = true}},
      {"success",
       "One-off. Earns `weight` in the last control step of an episode that succeeds.",
       {},
       [](TermContext& /*context*/) -> Reward {
         return [](const View& view) { return view.has_succeeded ? 1.0 : 0.0; };
       },
       {.is_one_off = true}},
  };
}

}  // namespace

Catalog<Reward> RewardTerms() {
  Catalog<Reward> all = BaseTerms();
  std::ranges::move(StandingTerms(), std::back_inserter(all));
  std::ranges::move(JointTerms(), std::back_inserter(all));
  std::ranges::move(GaitRewardTerms(), std::back_inserter(all));
  std::ranges::move(AuditPenalties(), std::back_inserter(all));
  all.push_back(ExpressionReward());
  std::ranges::move(OneOffTerms(), std::back_inserter(all));
  return WithCommonParameter(MarkStaged({"weight",
                                         kNumber,
                                         "",
                                         "The reward per second for each unit of the term's value. "
                                         "For a one-off term, it is the whole reward. A negative "
                                         "weight makes the term a penalty.",
                                         {-1e9, 1e9}}),
                             all);
}

}  // namespace landfall::task

#include <algorithm>
#include <cmath>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "task/term.h"
#include "task/term_context.h"
#include "task/terms/audit.h"
#include "task/terms/expressions.h"
#include "task/terms/tracking.h"

namespace landfall::task {
namespace {

Measure PerSwing(TermContext& context, double sim::FootReading::* quantity) {
  return {context.RequireFeet().names(), [quantity](const View& view, std::span<Tally> feet) {
            for (size_t i = 0; i < feet.size(); ++i) {
              const sim::FootReading& foot = view.robot.feet[i];
              if (foot.landed_after_s > 0) feet[i].Add(foot.*quantity);
            }
          }};
}

Catalog<Measure> WalkingMeasures() {
  return {
      {"velocity_error_m_s",
       "The mean length of the error between the base's x-y velocity and the `velocity` command, "
       "in the base's frame, in m/s.",
       {},
       [](TermContext& context) -> Measure {
         return {
             {""},
             [start = context.RequireCommand("velocity")](const View& view, std::span<Tally> mean) {
               mean[0].Add(std::sqrt(SquaredPlanarVelocityError(view, start)));
             }};
       }},

      {"yaw_rate_error_rad_s",
       "The mean absolute error between the base's yaw rate and the `velocity` command, in rad/s.",
       {},
       [](TermContext& context) -> Measure {
         return {
             {""},
             [start = context.RequireCommand("velocity")](const View& view, std::span<Tally> mean) {
               mean[0].Add(std::abs(YawRateError(view, start)));
             }};
       }},

      {"foot_swing_s",
       "For each foot, the mean duration of a swing, in s. Only control steps spent wholly in the "
       "air count, and every bounce counts as a swing.",
       {},
       [](TermContext& context) { return PerSwing(context, &sim::FootReading::landed_after_s); }},

      {"foot_clearance_m",
       "For each foot, the peak height above the ground in a swing, averaged over its swings, in "
       "m.",
       {},
       [](TermContext& context) { return PerSwing(context, &sim::FootReading::landed_from_m); }},
      {"foot_lifts",
       "The number of times in the episode that a foot leaves the ground for at least a whole "
       "control step.",
       {},
       [](TermContext& context) -> Measure {
         context.RequireFeet();
         return {{""}, [](const View& view, std::span<Tally> total) {
                   total[0].count = 1;
                   for (const sim::FootReading& foot : view.robot.feet)
                     total[0].sum += foot.lifted ? 1 : 0;
                 }};
       }},
      {"drift_m",
       "The base's greatest horizontal distance from its starting position, in m.",
       {},
       [](TermContext& /*context*/) -> Measure {
         return {{""}, [](const View& view, std::span<Tally> farthest) {
                   const sim::Vector3& now = view.robot.base_position;
                   farthest[0].Raise(std::hypot(now[0] - view.start_position[0],
                                                now[1] - view.start_position[1]));
                 }};
       }},
  };
}

}  // namespace

Catalog<Measure> MeasureTerms() {
  Catalog<Measure> all = WalkingMeasures();
  std::ranges::move(AuditMeasures(), std::back_inserter(all));
  all.push_back(ExpressionMeasure());
  return all;
}

Catalog<Measure> SuccessTerms() {
  const auto limit = [](const char* name, const char* side) {
    return Parameter{.name = name,
                     .doc = absl::StrCat("The episode fails unless the measure is ", side,
                                         " this limit, which is in the measure's unit. A measure "
                                         "with a value for each foot must be ",
                                         side, " it for every foot."),
                     .is_optional = true};
  };
  return WithCommonParameter(limit("below", "under"),
                             WithCommonParameter(limit("above", "over"), MeasureTerms()));
}

}  // namespace landfall::task

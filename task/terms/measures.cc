#include <algorithm>
#include <cmath>
#include <iterator>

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
       "The mean distance between the planar velocity and the command.",
       {},
       [](TermContext& context) -> Measure {
         return {
             {""},
             [start = context.RequireCommand("velocity")](const View& view, std::span<Tally> mean) {
               mean[0].Add(std::sqrt(SquaredPlanarVelocityError(view, start)));
             }};
       }},

      {"yaw_rate_error_rad_s",
       "The mean absolute difference between the yaw rate and the command.",
       {},
       [](TermContext& context) -> Measure {
         return {
             {""},
             [start = context.RequireCommand("velocity")](const View& view, std::span<Tally> mean) {
               mean[0].Add(std::abs(YawRateError(view, start)));
             }};
       }},

      {"foot_swing_s",
       "For each foot, the mean duration of a swing. Only control steps wholly in the air count, "
       "and every bounce is a swing.",
       {},
       [](TermContext& context) { return PerSwing(context, &sim::FootReading::landed_after_s); }},

      {"foot_clearance_m",
       "For each foot, the mean of its swings' greatest heights.",
       {},
       [](TermContext& context) { return PerSwing(context, &sim::FootReading::landed_from_m); }},
      {"foot_lifts",
       "How often in the episode a foot that stood spends a whole control step in the air.",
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
       "The base's greatest level distance from where it started.",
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
  return WithCommonParameter(
      {"below", Parameter::Kind::kNumber, "",
       "The episode fails unless every mean is under this. For a lower limit, negate both."},
      MeasureTerms());
}

}  // namespace landfall::task

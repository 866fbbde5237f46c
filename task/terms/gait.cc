#include "task/terms/gait.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "task/term_context.h"
#include "task/terms/tracking.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;

// When each foot should be in stance and when in swing. On a zero command, all should be in stance.
class GaitSchedule {
 public:
  static std::vector<Parameter> ParametersAnd(std::vector<Parameter> others) {
    others.insert(others.begin(),
                  {{"frequency_hz",
                    kNumber,
                    "",
                    "The gait's frequency, in strides per second. Give the actor a `clock` "
                    "observation with the same `frequency_hz`.",
                    {0.001, 1000}},
                   {"stance_share",
                    kNumber,
                    "0.6",
                    "The share of each stride that a foot should spend on the ground.",
                    {0.01, 0.99}},
                   {"phases",
                    kNumberByName,
                    "",
                    "Each foot's phase offset, in strides. A foot's stance begins at phase 0.",
                    {0, 1}}});
    return others;
  }

  explicit GaitSchedule(TermContext& context)
      : frequency_hz_(context.Number("frequency_hz")),
        stance_share_(context.Number("stance_share")),
        phases_(context.Assign("phases", context.RequireFeet(),
                               std::numeric_limits<double>::quiet_NaN())) {
    const Mirror& feet = context.table().symmetry.feet;
    const double apart = context.table().sides_alternate ? 0.5 : 0;
    for (int i = 0; context.status().ok() && i < feet.size(); ++i) {
      if (std::abs(std::remainder(phases_[i] - phases_[feet.partners[i]] - apart, 1)) < 1e-6)
        continue;
      context.Reject("phases",
                     "with `network.symmetric`, each foot must be half a stride from its mirror "
                     "partner on the other side, or in phase with it if the `clock` has "
                     "`alternates: false`; change the phases, or set `network.symmetric: false`");
    }
  }

  // The mean over the feet of score(foot, progress), where progress is negative in stance and
  // runs from 0 to 1 through the swing.
  template <typename Score>
  [[nodiscard]] double Mean(const View& view, Score score) const {
    double sum = 0;
    const bool stands = IsCommandZero(view);
    for (size_t i = 0; i < phases_.size(); ++i) {
      const double strides = view.time_s * frequency_hz_ + phases_[i];
      const double progress = (strides - std::floor(strides) - stance_share_) / (1 - stance_share_);
      sum += score(view.robot.feet[i], stands ? -1 : progress);
    }
    return sum / static_cast<double>(phases_.size());
  }

 private:
  double frequency_hz_;
  double stance_share_;
  std::vector<double> phases_;
};

}  // namespace

Catalog<Reward> GaitRewardTerms() {
  return {
      {"gait_contact",
       "The share of the feet that are in stance or in swing as the gait schedules them, minus "
       "0.5. While the command is all zeros, every foot should be in stance.",
       GaitSchedule::ParametersAnd({}),
       [](TermContext& context) -> Reward {
         return [schedule = GaitSchedule(context)](const View& view) {
           return schedule.Mean(view, [](const sim::FootReading& foot, double progress) {
             return foot.touching == (progress < 0) ? 0.5 : -0.5;
           });
         };
       }},

      {"gait_clearance",
       "How far swinging feet stay below `height_m`, as a share of that height. The shortfall is "
       "weighted by a half sine over the swing, and averaged over all feet.",
       GaitSchedule::ParametersAnd(
           {{"height_m",
             kNumber,
             "",
             "The height above the ground that a swinging foot should reach, in m.",
             {0.001, 10}}}),
       [](TermContext& context) -> Reward {
         return [schedule = GaitSchedule(context),
                 height = context.Number("height_m")](const View& view) {
           return schedule.Mean(view, [height](const sim::FootReading& foot, double progress) {
             if (progress < 0) return 0.0;
             return std::max(0.0, 1 - foot.height_m / height) *
                    std::sin(std::numbers::pi * progress);
           });
         };
       }},
  };
}

}  // namespace landfall::task

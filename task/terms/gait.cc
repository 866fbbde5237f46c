#include "task/terms/gait.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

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

  // Negative in stance. It runs from 0 to 1 through the swing.
  [[nodiscard]] double Progress(const View& view, size_t foot) const {
    if (IsCommandZero(view)) return -1;
    const double strides = view.time_s * frequency_hz_ + phases_[foot];
    return (strides - std::floor(strides) - stance_share_) / (1 - stance_share_);
  }

  // The mean over the feet of score(foot, progress).
  template <typename Score>
  [[nodiscard]] double Mean(const View& view, Score score) const {
    double sum = 0;
    for (size_t i = 0; i < phases_.size(); ++i) sum += score(view.robot.feet[i], Progress(view, i));
    return sum / static_cast<double>(phases_.size());
  }

 private:
  double frequency_hz_;
  double stance_share_;
  std::vector<double> phases_;
};

Reward GaitLoad(TermContext& context) {
  std::vector<int> anything(context.model().ngeom);
  std::iota(anything.begin(), anything.end(), 0);
  std::vector<size_t> forces;
  for (const sim::Foot& foot : context.robot().feet)
    forces.push_back(context.world().requests.AddContact(foot.geoms, anything, context.model()));
  return [schedule = GaitSchedule(context), forces](const View& view) {
    double total_n = 0;
    double swinging_n = 0;
    for (size_t i = 0; i < forces.size(); ++i) {
      const double force_n = view.robot.contact_forces_n[forces[i]];
      const double progress = schedule.Progress(view, i);
      total_n += force_n;
      swinging_n += force_n * std::clamp(10 * std::min(progress, 1 - progress), 0.0, 1.0);
    }
    return total_n > 0 ? swinging_n / total_n : 0;
  };
}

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

      {"gait_load",
       "The share of the feet's normal force that rests on feet which should be in swing. A foot "
       "counts less in the first and the last tenth of its swing. Unlike the other gait rewards, "
       "it changes as the weight shifts, before a foot has lifted, so a biped finds its gait "
       "sooner. Give it a negative weight. It is 0 with no foot on the ground, so it does not "
       "discourage hopping.",
       GaitSchedule::ParametersAnd({}), GaitLoad},
  };
}

}  // namespace landfall::task

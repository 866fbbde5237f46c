#include <algorithm>
#include <array>
#include <cmath>

#include "common/task/binder.h"
#include "common/task/term.h"

namespace landfall::task {

Catalog<Command> CommandTerms() {
  using enum Parameter::Kind;
  return {
      {"velocity",
       "A velocity of the base in its own frame, drawn uniformly at the start and at intervals.",
       {{"vx_m_s", kRange, "[-1, 1]", "Forwards.", {-100, 100}},
        {"vy_m_s", kRange, "[-0.5, 0.5]", "To the left.", {-100, 100}},
        {"yaw_rate_rad_s", kRange, "[-1, 1]", "Turning left.", {-100, 100}},
        {"interval_s", kNumber, "5", "The time between draws.", {0.001, 3600}}},
       [](Binder& binder) -> Command {
         const std::array ranges = {binder.Interval("vx_m_s"), binder.Interval("vy_m_s"),
                                    binder.Interval("yaw_rate_rad_s")};
         const auto interval =
             std::max(1L, std::lround(binder.Number("interval_s") / binder.world().period_s()));
         return {3, "vx m/s, vy m/s, yaw rate rad/s (base frame)",
                 [ranges, interval](int step, Random& random, std::span<double> values) {
                   if (step % interval != 0) return;
                   for (size_t i = 0; i < ranges.size(); ++i) {
                     values[i] = random.Uniform(ranges[i].low, ranges[i].high);
                   }
                 }};
       }},
  };
}

}  // namespace landfall::task

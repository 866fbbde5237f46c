#include <algorithm>
#include <array>
#include <cmath>

#include "common/task/binder.h"
#include "common/task/term.h"

namespace landfall::task {

namespace {

using enum Parameter::Kind;

Command Velocity(Binder& binder) {
  const std::array ranges = {binder.StagedValue("vx_m_s"), binder.StagedValue("vy_m_s"),
                             binder.StagedValue("yaw_rate_rad_s")};
  const auto interval =
      std::max(1L, std::lround(binder.Number("interval_s") / binder.world().period_s()));
  return {3, "vx m/s, vy m/s, yaw rate rad/s (base frame)",
          [ranges, interval, standing = binder.StagedValue("standing_share")](
              Occasion& now, std::span<double> values) {
            if (now.step % interval != 0) return;
            for (size_t i = 0; i < ranges.size(); ++i) values[i] = now.Uniform(ranges[i]);
            if (now.random.Uniform() < standing.In(now.settings).low) std::ranges::fill(values, 0);
          }};
}

}  // namespace

Catalog<Command> CommandTerms() {
  return {
      {"velocity",
       "A velocity of the base in its own frame, drawn uniformly at the start and at intervals.",
       {MarkStaged({"vx_m_s", kRange, "[-1, 1]", "Forwards.", {-100, 100}}),
        MarkStaged({"vy_m_s", kRange, "[-0.5, 0.5]", "To the left.", {-100, 100}}),
        MarkStaged({"yaw_rate_rad_s", kRange, "[-1, 1]", "Turning left.", {-100, 100}}),
        MarkStaged({"standing_share", kNumber, "0", "The share of draws that are all 0.", {0, 1}}),
        {"interval_s", kNumber, "5", "The time between draws.", {0.001, 3600}}},
       Velocity},
  };
}

}  // namespace landfall::task

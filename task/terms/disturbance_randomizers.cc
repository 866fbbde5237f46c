#include <cmath>
#include <cstddef>
#include <numbers>

#include "sim/model/geometry.h"
#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;

sim::Vector3 HorizontalDirection(Random& random) {
  const double heading = random.Uniform(0, 2 * std::numbers::pi);
  return {std::cos(heading), std::sin(heading), 0};
}

Randomizer Push(TermContext& context) {
  const int joint = sim::FreeJointAtRoot(context.model(), context.robot().base_body);
  context.Require(joint >= 0, "needs a base with a free joint");
  const double chance = context.world().period_s() / context.Number("interval_s");
  return {.disturb = [chance](DisturbanceContext& now, sim::Disturbance& disturbance) {
    if (now.random.Uniform() >= chance) return;
    mju_addToScl3(disturbance.base_velocity_change.data(), HorizontalDirection(now.random).data(),
                  now.draw);
  }};
}

Randomizer SteadyForce(TermContext& context) {
  return {.disturb = [bodies = BodiesOrBase(context), level = context.Flag("level")](
                         DisturbanceContext& now, sim::Disturbance& disturbance) {
    for (const ptrdiff_t body : bodies) {
      const sim::Vector3 direction =
          (level ? HorizontalDirection : RandomDirection)(now.episode_random);
      mju_addToScl3(disturbance.forces_n[body].data(), direction.data(), now.draw);
    }
  }};
}

Randomizer Wind(TermContext& context) {
  constexpr double kAirDensity = 1.2;
  mjOption& options = context.world().model->opt;
  if (options.density == 0) options.density = kAirDensity;
  const double kept = std::exp(-context.world().period_s() / context.Number("gust_time_s"));
  return {.disturb =
              [kept, share = context.Number("gust_share")](DisturbanceContext& now,
                                                           sim::Disturbance& disturbance) {
                const sim::Vector3 direction = HorizontalDirection(now.episode_random);
                for (size_t axis = 0; axis < direction.size(); ++axis) {
                  double& gust = now.memory[axis];
                  gust = now.random.Wander(gust, share, now.step == 0 ? 0 : kept);
                  disturbance.wind_m_s[axis] += now.draw * (direction[axis] + gust);
                }
              },
          .memory_size = 3};
}

}  // namespace

Catalog<Randomizer> DisturbanceRandomizers() {
  return {
      {"push_m_s",
       "Changes the base's velocity by this at random times, in a random level direction.",
       DrawnFrom({0, 100},
                 {{"interval_s", kNumber, "4", "The mean time between pushes.", {0.001, 3600}}}),
       Push, Category::kOutsideForce},
      {"force_n", "Pulls at centres of mass, each in a random direction that lasts the episode.",
       DrawnFrom({0, 1e6}, {{"bodies", kNames, "[]", "By default, the base."},
                            {"level", kFlag, "true", "Whether the direction is level."}}),
       SteadyForce, Category::kOutsideForce},
      {"wind_m_s",
       "Level wind from a random side, through MuJoCo's fluid forces. A model in a vacuum gets air "
       "of 1.2 kg/m3.",
       DrawnFrom({0, 100}, {{"gust_share",
                             kNumber,
                             "0.2",
                             "The gusts' deviation along each axis, over the speed.",
                             {0, 10}},
                            {"gust_time_s",
                             kNumber,
                             "1",
                             "The time in which their correlation falls to 1/e.",
                             {0.001, 3600}}}),
       Wind, Category::kOutsideForce},
  };
}

}  // namespace landfall::task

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
  context.Require(joint >= 0, "needs a floating base, but the robot's root has no free joint");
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
       "Pushes the base at random times. Each push changes its velocity by this much, in m/s, in a "
       "random horizontal direction.",
       DrawnFrom(
           {0, 100},
           {{"interval_s", kNumber, "4", "The mean time between pushes, in s.", {0.001, 3600}}}),
       Push, Category::kOutsideForce},
      {"force_n",
       "Applies a constant force of this size, in N, at each body's centre of mass. Each body gets "
       "a random direction in the world frame, which lasts the episode.",
       DrawnFrom({0, 1e6},
                 {{"bodies", kNames, "[]",
                   "The bodies that the force acts on. An empty list means the robot's base."},
                  {"level", kFlag, "true",
                   "Whether the force is horizontal. Otherwise it may point in any direction."}}),
       SteadyForce, Category::kOutsideForce},
      {"wind_m_s",
       "Blows a horizontal wind of this speed, in m/s, from a random direction. It acts through "
       "MuJoCo's fluid forces. A model with no fluid density gets air of 1.2 kg/m^3.",
       DrawnFrom(
           {0, 100},
           {{"gust_share",
             kNumber,
             "0.2",
             "The standard deviation of the gusts along each axis, as a share of the wind's speed.",
             {0, 10}},
            {"gust_time_s",
             kNumber,
             "1",
             "The time over which the gusts' correlation falls to 1/e, in s.",
             {0.001, 3600}}}),
       Wind, Category::kOutsideForce},
  };
}

}  // namespace landfall::task

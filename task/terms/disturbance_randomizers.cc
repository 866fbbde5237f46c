#include <cmath>
#include <cstddef>
#include <numbers>

#include "sim/model/geometry.h"
#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;

sim::Vector3 LevelDirection(Random& random) {
  const double heading = random.Uniform(0, 2 * std::numbers::pi);
  return {std::cos(heading), std::sin(heading), 0};
}

Randomizer Push(Binder& binder) {
  const int joint = sim::FreeJointAtRoot(binder.model(), binder.robot().base_body);
  binder.Require(joint >= 0, "needs a base with a free joint");
  const double chance = binder.world().period_s() / binder.Number("interval_s");
  return {.disturb = [chance, joint](Moment& moment, sim::Plant& plant) {
    if (moment.random.Uniform() >= chance) return;
    mju_addToScl3(&plant.data.qvel[plant.model.jnt_dofadr[joint]],
                  LevelDirection(moment.random).data(), moment.draw);
  }};
}

Randomizer SteadyForce(Binder& binder) {
  return {.disturb = [bodies = BodiesOrBase(binder), level = binder.Flag("level")](
                         Moment& moment, sim::Plant& plant) {
    for (const ptrdiff_t body : bodies) {
      const sim::Vector3 direction = (level ? LevelDirection : RandomDirection)(moment.lasting);
      mju_addToScl3(&plant.data.xfrc_applied[6 * body], direction.data(), moment.draw);
    }
  }};
}

Randomizer Wind(Binder& binder) {
  constexpr double kAirDensity = 1.2;
  mjOption& options = binder.world().model->opt;
  if (options.density == 0) options.density = kAirDensity;
  const double kept = std::exp(-binder.world().period_s() / binder.Number("gust_time_s"));
  return {.disturb =
              [kept, share = binder.Number("gust_share")](Moment& moment, sim::Plant& plant) {
                const sim::Vector3 direction = LevelDirection(moment.lasting);
                for (size_t axis = 0; axis < direction.size(); ++axis) {
                  double& gust = moment.memory[axis];
                  gust = moment.random.Wander(gust, share, moment.step == 0 ? 0 : kept);
                  plant.model.opt.wind[axis] += moment.draw * (direction[axis] + gust);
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
       Push},
      {"force_n", "Pulls at centres of mass, each in a random direction that lasts the episode.",
       DrawnFrom({0, 1e6}, {{"bodies", kNames, "[]", "By default, the base."},
                            {"level", kFlag, "true", "Whether the direction is level."}}),
       SteadyForce},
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
       Wind},
  };
}

}  // namespace landfall::task

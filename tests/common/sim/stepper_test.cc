#include "common/sim/stepper.h"

#include <span>

#include "absl/strings/substitute.h"
#include "common/base/random.h"
#include "common/sim/model.h"
#include "tests/support/fixtures.h"

namespace landfall::sim {
namespace {

// Shakes the model for 2 s under both, and returns the contacts that there were.
int ExpectTheSameAsMjStep(const mjModel& model) {
  const Stepper stepper(model);
  const DataPtr ours(mj_makeData(&model));
  const DataPtr stock(mj_makeData(&model));
  Random random(1);
  int contacts = 0;
  for (int step = 0; step < 2 / model.opt.timestep; ++step) {
    for (int i = 0; i < model.nv; ++i)
      ours->qfrc_applied[i] = stock->qfrc_applied[i] = random.Uniform(-5, 5);
    stepper.Step(*ours);
    mj_step(&model, stock.get());
    contacts += stock->ncon;
  }
  EXPECT_THAT(std::span(ours->qpos, model.nq), testing::ElementsAreArray(stock->qpos, model.nq));
  EXPECT_THAT(std::span(ours->sensordata, model.nsensordata),
              testing::ElementsAreArray(stock->sensordata, model.nsensordata));
  return contacts;
}

TEST(Stepper, SkipsTheSearchForAFallingGo2AndChangesNothing) {
  const auto task = TaskOf(kGo2Walk);
  EXPECT_TRUE(Stepper(*task->world.model).skips_search());
  EXPECT_GT(ExpectTheSameAsMjStep(*task->world.model), 100);
}

TEST(Stepper, EqualsMjStepWithEveryIntegratorAndMask) {
  for (const std::string integrator : {"Euler", "implicit", "implicitfast", "RK4"}) {
    for (const int affinity : {0, 1}) {
      SCOPED_TRACE(testing::Message() << integrator << " " << affinity);
      proto::Bundle bundle;
      bundle.mutable_experiment()->mutable_robot()->set_model("pile.xml");
      bundle.add_files()->set_path("pile.xml");
      bundle.mutable_files(0)->set_contents(
          absl::Substitute(R"(<mujoco><option integrator="$0"/><worldbody>
            <body pos="0 0 .1"><freejoint/><geom name="low" type="box" size=".1 .1 .1" conaffinity="$1"/></body>
            <body pos="0 0 .4"><freejoint/><geom name="high" size=".1" conaffinity="0"/><site name="s"/></body>
            <geom type="plane" size="1 1 1"/></worldbody>
            <sensor><framepos objtype="site" objname="s"/><accelerometer site="s"/></sensor></mujoco>)",
                           integrator, affinity));
      const ModelPtr model = CompileModel(bundle).value();
      EXPECT_EQ(Stepper(*model).skips_search(), affinity == 0 && integrator != "RK4");
      EXPECT_GT(ExpectTheSameAsMjStep(*model), 1000);
    }
  }
}

}  // namespace
}  // namespace landfall::sim

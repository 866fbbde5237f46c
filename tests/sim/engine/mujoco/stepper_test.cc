#include "sim/engine/mujoco/stepper.h"

#include <vector>

#include "absl/strings/substitute.h"
#include "common/base/random.h"
#include "sim/engine/mujoco/constraint_solver.h"
#include "sim/model/model.h"
#include "tests/support/fixtures.h"

namespace landfall::sim {
namespace {

std::vector<double> Results(const mjModel& model, const mjData& data) {
  std::vector<double> values(data.qacc, data.qacc + model.nv);
  values.insert(values.end(), data.qpos, data.qpos + model.nq);
  values.push_back(data.time);
  values.insert(values.end(), data.qvel, data.qvel + model.nv);
  values.insert(values.end(), data.efc_force, data.efc_force + data.nefc);
  values.insert(values.end(), data.sensordata, data.sensordata + model.nsensordata);
  return values;
}

// Shakes the model for 2 s, takes each step under both, and returns the contacts that there were.
// Against our solver, MuJoCo's runs until it has converged.
int ExpectTheSameAsMjStep(const mjModel& model, SolverKind solver = SolverKind::kSparse) {
  const bool solves = solver == SolverKind::kSparse && ConstraintSolver::Suits(model);
  mjModel reference = model;
  if (solves) reference.opt.tolerance = 0;
  Stepper stepper(model, solver);
  const DataPtr ours(mj_makeData(&model));
  const DataPtr stock(mj_makeData(&model));
  std::vector<double> state(mj_stateSize(&model, mjSTATE_INTEGRATION));
  Random random(1);
  int contacts = 0;
  for (int step = 0; step < 2 / model.opt.timestep && !testing::Test::HasFailure(); ++step) {
    for (int i = 0; i < model.nv; ++i) stock->qfrc_applied[i] = random.Uniform(-5, 5);
    stock->xfrc_applied[6 + step % 6] = random.Uniform(-5, 5);
    mj_getState(&model, stock.get(), state.data(), mjSTATE_INTEGRATION);
    mj_setState(&model, ours.get(), state.data(), mjSTATE_INTEGRATION);
    ours->qLD[0] = 0;
    stepper.Step(*ours);
    mj_step(&reference, stock.get());
    contacts += stock->ncon;
    EXPECT_EQ(ours->qLD[0] == 0, solves) << "MuJoCo's solver needs that factor, and ours does not";
    EXPECT_THAT(Results(model, *ours),
                testing::Pointwise(testing::DoubleNear(solves ? 1e-6 : 0), Results(model, *stock)))
        << "in step " << step;
  }
  return contacts;
}

ModelPtr Compile(const std::string& text) {
  proto::Bundle bundle;
  bundle.mutable_experiment()->mutable_robot()->set_model("model.xml");
  bundle.add_files()->set_path("model.xml");
  bundle.mutable_files(0)->set_contents(text);
  return CompileModel(bundle).value();
}

TEST(Stepper, SkipsTheSearchForAFallingGo2AndChangesNothing) {
  const auto task = TaskOf(kGo2Walk);
  EXPECT_TRUE(Stepper(*task->world.model, task->world.solver).skips_search());
  EXPECT_GT(ExpectTheSameAsMjStep(*task->world.model), 100);
  EXPECT_GT(ExpectTheSameAsMjStep(*task->world.model, SolverKind::kMujoco), 100);
}

TEST(Stepper, EqualsMjStepWithEveryIntegratorAndMask) {
  for (const std::string integrator : {"Euler", "implicit", "implicitfast", "RK4"}) {
    for (const int affinity : {0, 1}) {
      SCOPED_TRACE(testing::Message() << integrator << " " << affinity);
      const ModelPtr model =
          Compile(absl::Substitute(R"(<mujoco><option integrator="$0" tolerance="1e-6"/><worldbody>
            <body pos="0 0 .1"><freejoint/><geom name="low" type="box" size=".1 .1 .1" conaffinity="$1"/></body>
            <body pos="0 0 .4"><freejoint/><geom name="high" size=".1" conaffinity="0"/><site name="s"/></body>
            <geom type="plane" size="1 1 1"/></worldbody>
            <sensor><framepos objtype="site" objname="s"/><accelerometer site="s"/></sensor></mujoco>)",
                                   integrator, affinity));
      EXPECT_EQ(Stepper(*model, SolverKind::kSparse).skips_search(), affinity == 0);
      EXPECT_GT(ExpectTheSameAsMjStep(*model), 1000);
    }
  }
}

// A coupling across two branches, dry friction, limits, a tendon and contacts of three kinds.
TEST(Stepper, EqualsMjStepWithEveryKindOfConstraintAndSolver) {
  for (const std::string option : {"", R"(impratio="10")", R"(cone="elliptic")", R"(solver="PGS")",
                                   R"(iterations="1")", R"(jacobian="sparse")"}) {
    SCOPED_TRACE(option);
    const ModelPtr model =
        Compile(absl::Substitute(R"(<mujoco><option timestep="0.005" tolerance="1e-6"/><option $0/>
        <default><joint range="-20 20" frictionloss="1" armature="0.01"/></default><worldbody>
        <geom type="plane" size="1 1 1" condim="1"/>
        <body pos="0 0 .15"><freejoint/><geom type="box" size=".1 .1 .1" condim="6"/>
          <body pos=".2 0 -.05"><joint name="a" axis="0 1 0"/><geom size=".05" pos=".1 0 0" condim="1"/></body>
          <body pos="-.2 0 -.05"><joint name="b" axis="0 1 0"/><geom size=".05" pos="-.1 0 0"/>
            <body pos="-.2 0 0"><joint name="c"/><geom size=".04" pos="-.1 0 0"/></body></body></body>
        </worldbody><equality><joint joint1="a" joint2="b"/></equality>
        <tendon><fixed range="-.1 .1" frictionloss=".5"><joint joint="a" coef="1"/><joint joint="c" coef="1"/></fixed></tendon>
        </mujoco>)",
                                 option));
    EXPECT_EQ(ConstraintSolver::Suits(*model), option.empty() || option.starts_with("impratio"));
    EXPECT_GT(ExpectTheSameAsMjStep(*model), 400);
  }
}

}  // namespace
}  // namespace landfall::sim

#include "task/rollout/stability.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/log/log.h"
#include "absl/strings/str_format.h"
#include "task/curriculum/curriculum_spec.h"

namespace landfall::rollout {
namespace {

using Mode = policy::JointSpec::Mode;

// Semi-implicit Euler with the timestep h is stable for a mass m under explicit gains if (kp h^2 +
// 2 kd h) / 4m < 1. This returns (kp h^2 + 2 kd h) / 4 for each degree of freedom.
std::vector<double> Loads(const mjModel& model, const sim::Robot& robot,
                          const sim::ServoSettings& servo) {
  const double h = model.opt.timestep;
  const bool implicit_damping =
      model.opt.integrator != mjINT_EULER || (model.opt.disableflags & mjDSBL_EULERDAMP) == 0;
  std::vector<double> loads(model.nv);
  // Damping that MuJoCo integrates implicitly acts as further inertia.
  for (int dof = 0; dof < model.nv; ++dof) {
    loads[dof] = (implicit_damping ? -h / 2 : h / 2) * model.dof_damping[dof] +
                 model.jnt_stiffness[model.dof_jntid[dof]] * h * h / 4;
  }
  for (int i = 0; i < robot.joint_count(); ++i) {
    const Mode mode = robot.joints[i].mode;
    loads[robot.velocity_indices[i]] += (mode == Mode::kPosition ? servo.kp[i] * h * h / 4 : 0) +
                                        (mode != Mode::kTorque ? servo.kd[i] * h / 2 : 0);
  }
  return loads;
}

// The largest eigenvalue of sqrt(L) M^-1 sqrt(L), by power iteration. L is the diagonal matrix of
// `loads`, and M is the mass matrix.
double LargestEigenvalue(const mjModel& model, mjData& data, const std::vector<double>& loads) {
  const int size = static_cast<int>(loads.size());
  Random random(1);
  std::vector<double> mode(size);
  for (double& value : mode) value = random.Normal();
  const auto weigh = [&] {
    for (int i = 0; i < size; ++i) mode[i] *= std::sqrt(std::max(0.0, loads[i]));
  };
  double eigenvalue = 0;
  for (int iteration = 0; iteration < 50; ++iteration) {
    weigh();
    mj_solveM(&model, &data, mode.data(), mode.data(), 1);
    weigh();
    eigenvalue = mju_normalize(mode.data(), size);
  }
  return eigenvalue;
}

double IntegrationLoad(task::Environment& environment, const proto::Conditions& conditions) {
  std::vector<std::byte> state(environment.state_bytes());
  environment.Reset(state, {.random = Random(1), .step_limit = 1}, conditions);
  const sim::MutablePhysics physics = environment.simulator().physics();
  mj_makeM(&physics.model, &physics.data);
  mj_factorM(&physics.model, &physics.data);
  return LargestEigenvalue(physics.model, physics.data,
                           Loads(physics.model, physics.robot, physics.servo()));
}

}  // namespace

// The load is monotonic in each randomizer's draw, whatever the others draw, so one pass over the
// randomizers finds the worst corner of their ranges.
double WorstIntegrationLoad(task::Environment& environment) {
  const task::Task& task = environment.task();
  proto::Conditions corner = task::EvaluationConditions(task.curriculum_spec, {});
  double worst = IntegrationLoad(environment, corner);
  for (int i = 0; i < std::ssize(task.randomizers); ++i) {
    const auto load_at = [&](double value) {
      corner = task::Pinned(corner, i, value);
      return IntegrationLoad(environment, corner);
    };
    const task::Range widest = task::WidestRange(task.curriculum_spec, i);
    const double at_low = load_at(widest.low);
    worst = load_at(widest.high);
    if (at_low > worst) worst = load_at(widest.low);
  }
  return worst;
}

double StableTimestepMs(const task::Task& task, double load) {
  return 1000 * task.world.period_s() / std::floor(1 + task.world.substeps * load);
}

std::string InstabilityText(const task::Task& task, double load) {
  const bool is_explicit = (task.world.model->opt.disableflags & mjDSBL_EULERDAMP) != 0;
  return absl::StrFormat(
      "the simulation is unstable: at the ends of the randomizers' ranges, the gains are %.0f%% of "
      "what this timestep can integrate; set physics.timestep_ms to %.4g, lower robot.kd, robot.kp "
      "or a spring's stiffness, or raise robot.armature_kg_m2%s",
      std::ceil(100 * load), StableTimestepMs(task, load),
      is_explicit ? ". If the cause is a joint's or a cable's damping, take eulerdamp out of "
                    "physics.disable"
                  : "");
}

void WarnIfUnstable(const std::shared_ptr<const task::Task>& task) {
  try {
    task::Environment environment(task);
    if (const double load = WorstIntegrationLoad(environment); load >= 1)
      LOG(WARNING) << InstabilityText(*task, load);
  } catch (const sim::MujocoError& error) {
    LOG(WARNING) << "MuJoCo cannot start an episode at the ends of the randomizers' ranges: "
                 << error.what();
  }
}

}  // namespace landfall::rollout

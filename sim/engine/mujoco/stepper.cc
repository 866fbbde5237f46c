#include "sim/engine/mujoco/stepper.h"

#include <array>

#include "absl/functional/function_ref.h"
#include "sim/engine/mujoco/constraint_solver.h"

namespace landfall::sim {
namespace {

bool BodiesTouchOnlyTheWorld(const mjModel& model) {
  int types = 0;
  int affinities = 0;
  for (int body = 1; body < model.nbody; ++body) {
    if ((types & model.body_conaffinity[body]) != 0 || (affinities & model.body_contype[body]) != 0)
      return false;
    types |= model.body_contype[body];
    affinities |= model.body_conaffinity[body];
  }
  return true;
}

// Whether the model needs mj_step itself, because it uses stages that MuJoCo does not export or
// because separate stages would save no time.
bool NeedsStockStep(const mjModel& model, bool has_own_solver) {
  const bool has_further_state = model.na + model.nplugin + model.nhistory > 0;
  return model.nflex > 0 ||
         (model.opt.integrator == mjINT_RK4 && (has_further_state || !has_own_solver)) ||
         (model.opt.enableflags & (mjENBL_SLEEP | mjENBL_FWDINV | mjENBL_ENERGY)) != 0;
}

void PrepareStockSolver(const mjModel* m, mjData* d) {
  mj_factorM(m, d);
  mj_island(m, d);
  mj_projectConstraint(m, d);
}

// The classic fourth-order method, once the first stage has been evaluated. mj_RungeKutta cannot be
// used, since it would call MuJoCo's solver.
void RungeKutta(const mjModel& model, mjData& data, absl::FunctionRef<void()> forward) {
  const auto nq = static_cast<int>(model.nq);
  const auto nv = static_cast<int>(model.nv);
  mj_markStack(&data);
  double* first_position = mj_stackAllocNum(&data, model.nq + 3 * model.nv);
  double* first_velocity = first_position + nq;
  double* mean_velocity = first_velocity + nv;
  double* mean_acceleration = mean_velocity + nv;
  const double first_time = data.time;
  mju_copy(first_position, data.qpos, nq);
  mju_copy(first_velocity, data.qvel, nv);
  mju_zero(mean_velocity, 2 * nv);
  const auto advance = [&](const double* velocity, const double* acceleration, double share) {
    const double seconds = share * model.opt.timestep;
    mju_copy(data.qpos, first_position, nq);
    mj_integratePos(&model, data.qpos, velocity, seconds);
    mju_addScl(data.qvel, first_velocity, acceleration, seconds, nv);
    mju_copy(data.qacc_warmstart, data.qacc, nv);
    data.time = first_time + seconds;
  };
  constexpr std::array kShares = {0.0, 0.5, 0.5, 1.0};
  constexpr std::array kWeights = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
  for (size_t stage = 0; stage < kShares.size(); ++stage) {
    if (stage > 0) {
      advance(data.qvel, data.qacc, kShares[stage]);
      forward();
    }
    mju_addToScl(mean_velocity, data.qvel, kWeights[stage], nv);
    mju_addToScl(mean_acceleration, data.qacc, kWeights[stage], nv);
  }
  advance(mean_velocity, mean_acceleration, 1);
  mj_freeStack(&data);
}

}  // namespace

Stepper::Stepper(const mjModel& model, SolverKind solver)
    : model_(model),
      for_collision_(model),
      solver_(solver == SolverKind::kSparse && model.nv > 0 && ConstraintSolver::Suits(model)
                  ? std::make_unique<ConstraintSolver>(model)
                  : nullptr),
      takes_stock_step_(NeedsStockStep(model, solver_ != nullptr)) {
  // The broadphase pairs the world with every body, and then sweeps the geoms that follow the
  // world's. It stops if there are none, and nothing else in mj_collision reads their number.
  if (!takes_stock_step_ && BodiesTouchOnlyTheWorld(model))
    for_collision_.ngeom = model.body_geomnum[0];
}

Stepper::~Stepper() = default;

void Stepper::Step(mjData& data) {
  const mjModel* m = &model_;
  mjData* d = &data;
  if (takes_stock_step_) {
    mj_step(m, d);
    return;
  }
  const auto forward = [&](bool with_sensors) {
    d->flg_energypos = d->flg_rnepost = false;
    mj_fwdKinematics(m, d);
    mj_makeM(m, d);
    mj_collision(&for_collision_, d);
    mj_makeConstraint(m, d);
    if (solver_ == nullptr) PrepareStockSolver(m, d);
    mj_transmission(m, d);
    if (with_sensors) mj_sensorPos(m, d);
    mj_fwdVelocity(m, d);
    if (with_sensors) mj_sensorVel(m, d);
    mj_fwdActuation(m, d);
    Accelerate(data);
    if (with_sensors) mj_sensorAcc(m, d);
  };
  mj_checkPos(m, d);
  mj_checkVel(m, d);
  forward(/*with_sensors=*/true);
  mj_checkAcc(m, d);
  if (m->opt.integrator == mjINT_RK4) {
    RungeKutta(model_, data, [&] { forward(/*with_sensors=*/false); });
  } else {
    (m->opt.integrator == mjINT_EULER ? mj_Euler : mj_implicit)(m, d);
  }
}

void Stepper::Accelerate(mjData& data) {
  if (solver_ != nullptr) {
    if (solver_->Solve(data)) return;
    PrepareStockSolver(&model_, &data);
  }
  mj_fwdAcceleration(&model_, &data);
  mj_fwdConstraint(&model_, &data);
}

}  // namespace landfall::sim

#include "common/sim/stepper.h"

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

// These involve stages that MuJoCo does not export, or whole further evaluations.
bool NeedsStockStep(const mjModel& model) {
  return model.nflex > 0 || model.opt.integrator == mjINT_RK4 ||
         (model.opt.enableflags & (mjENBL_SLEEP | mjENBL_FWDINV | mjENBL_ENERGY)) != 0;
}

}  // namespace

Stepper::Stepper(const mjModel& model) : model_(model), for_collision_(model) {
  // The broadphase pairs the world with every body, and then sweeps the geoms that follow the
  // world's. It stops if there are none, and nothing else in mj_collision reads their number.
  if (!NeedsStockStep(model) && BodiesTouchOnlyTheWorld(model))
    for_collision_.ngeom = model.body_geomnum[0];
}

void Stepper::Step(mjData& data) const {
  const mjModel* m = &model_;
  mjData* d = &data;
  if (NeedsStockStep(model_)) {
    mj_step(m, d);
    return;
  }
  mj_checkPos(m, d);
  mj_checkVel(m, d);
  d->flg_energypos = false;
  mj_fwdKinematics(m, d);
  mj_makeM(m, d);
  mj_factorM(m, d);
  mj_collision(&for_collision_, d);
  mj_makeConstraint(m, d);
  mj_island(m, d);
  mj_projectConstraint(m, d);
  mj_transmission(m, d);
  mj_sensorPos(m, d);
  mj_forwardSkip(m, d, mjSTAGE_POS, /*skipsensor=*/0);
  mj_checkAcc(m, d);
  (m->opt.integrator == mjINT_EULER ? mj_Euler : mj_implicit)(m, d);
}

}  // namespace landfall::sim

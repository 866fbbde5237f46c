#include "task/terms/clearance.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/model/geometry.h"

namespace landfall::task {

double ClearanceOf(int root, sim::MutablePhysics& physics) {
  mj_kinematics(&physics.model, &physics.data);
  double lowest = std::numeric_limits<double>::infinity();
  for (int geom = 0; geom < physics.model.ngeom; ++geom) {
    if (physics.model.body_rootid[physics.model.geom_bodyid[geom]] == root &&
        sim::Collides(physics.model, geom))
      lowest = std::min(lowest, physics.ground.Clearance(geom));
  }
  return std::isinf(lowest) ? 0 : lowest;
}

// Raising the body can bring a geom level with a terrain step that was above it, so it may take
// several lifts to reach the wanted clearance.
void Lift(int root, double clearance, double wanted, sim::MutablePhysics& physics) {
  constexpr int kMostLifts = 4;
  double& height =
      physics.data.qpos[physics.model.jnt_qposadr[physics.model.body_jntadr[root]] + 2];
  for (int lift = 0; lift < kMostLifts && (lift == 0 || clearance < wanted - 1e-6); ++lift) {
    height += wanted - clearance;
    clearance = ClearanceOf(root, physics);
  }
}

}  // namespace landfall::task

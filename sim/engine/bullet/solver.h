#pragma once

#include <BulletDynamics/Featherstone/btMultiBodyConstraintSolver.h>

namespace landfall::sim::bullet {

// Bullet's solver, with each constraint's response corrected for armature. Every multibody's user
// pointer must be its Tree.
class Solver final : public btMultiBodyConstraintSolver {
 protected:
  btScalar solveGroupCacheFriendlySetup(btCollisionObject** bodies, int body_count,
                                        btPersistentManifold** manifolds, int manifold_count,
                                        btTypedConstraint** constraints, int constraint_count,
                                        const btContactSolverInfo& info,
                                        btIDebugDraw* drawer) override;

 private:
  void Correct(btMultiBodySolverConstraint& row);
};

}  // namespace landfall::sim::bullet

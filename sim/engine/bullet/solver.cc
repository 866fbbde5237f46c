#include "sim/engine/bullet/solver.h"

#include <tuple>
#include "sim/engine/bullet/tree.h"

namespace landfall::sim::bullet {

btScalar Solver::solveGroupCacheFriendlySetup(btCollisionObject** bodies, int body_count,
                                              btPersistentManifold** manifolds, int manifold_count,
                                              btTypedConstraint** constraints, int constraint_count,
                                              const btContactSolverInfo& info,
                                              btIDebugDraw* drawer) {
  const btScalar result = btMultiBodyConstraintSolver::solveGroupCacheFriendlySetup(
      bodies, body_count, manifolds, manifold_count, constraints, constraint_count, info, drawer);
  for (btMultiBodyConstraintArray* rows :
       {&m_multiBodyNonContactConstraints, &m_multiBodyNormalContactConstraints,
        &m_multiBodyFrictionContactConstraints, &m_multiBodyTorsionalFrictionContactConstraints,
        &m_multiBodySpinningFrictionContactConstraints}) {
    for (int i = 0; i < rows->size(); ++i) Correct((*rows)[i]);
  }
  return result;
}

void Solver::Correct(btMultiBodySolverConstraint& row) {
  // `compliance` is the change in the row's velocity for a unit impulse. If both sides are in one
  // tree, each also responds to the impulse on the other.
  double compliance = 0;
  for (const auto& [body, own, other] :
       {std::tuple(row.m_multiBodyA, row.m_jacAindex, row.m_jacBindex),
        std::tuple(row.m_multiBodyB, row.m_jacBindex, row.m_jacAindex)}) {
    if (body == nullptr) continue;
    double* response = &m_data.m_deltaVelocitiesUnitImpulse[own];
    static_cast<Tree*>(body->getUserPointer())->AddArmature(response);
    const int size = 6 + body->getNumDofs();
    compliance += mju_dot(&m_data.m_jacobians[own], response, size);
    if (row.m_multiBodyA == row.m_multiBodyB)
      compliance += mju_dot(&m_data.m_jacobians[other], response, size);
  }
  if (row.m_jacDiagABInv == 0) return;
  // Bullet has divided the row's right-hand side by its own estimate of the compliance, which
  // ignores armature.
  const double ratio = compliance > 1e-12 ? 1 / (compliance * row.m_jacDiagABInv) : 0;
  row.m_jacDiagABInv *= ratio;
  row.m_rhs *= ratio;
}

}  // namespace landfall::sim::bullet

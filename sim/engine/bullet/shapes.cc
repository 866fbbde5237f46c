#include "sim/engine/bullet/shapes.h"

#include <BulletCollision/CollisionShapes/btHeightfieldTerrainShape.h>
#include <btBulletCollisionCommon.h>
#include <algorithm>

#include "sim/engine/bullet/convert.h"
#include "sim/model/geom_pairs.h"

namespace landfall::sim::bullet {
namespace {

// The collision margin. Bullet's default of 4 cm would round off a small box and inflate a mesh.
constexpr double kMarginM = 2e-4;

std::unique_ptr<btCollisionShape> WithMargin(std::unique_ptr<btCollisionShape> shape) {
  shape->setMargin(kMarginM);
  return shape;
}

// A mesh collides as its convex hull, as it does in MuJoCo.
Shape Hull(const mjModel& model, int mesh) {
  auto hull = std::make_unique<btConvexHullShape>();
  const float* vertices = &model.mesh_vert[ptrdiff_t{3} * model.mesh_vertadr[mesh]];
  // The graph has the counts of vertices and faces, an address for each vertex, and then their ids.
  const int* graph =
      model.mesh_graphadr[mesh] < 0 ? nullptr : &model.mesh_graph[model.mesh_graphadr[mesh]];
  const int count = graph != nullptr ? graph[0] : model.mesh_vertnum[mesh];
  for (int i = 0; i < count; ++i) {
    const float* vertex = &vertices[ptrdiff_t{3} * (graph != nullptr ? graph[2 + count + i] : i)];
    hull->addPoint({vertex[0], vertex[1], vertex[2]}, /*recalculateLocalAabb=*/false);
  }
  hull->setMargin(kMarginM);
  hull->recalcLocalAabb();
  return {std::move(hull)};
}

Shape Heightfield(const mjModel& model, ptrdiff_t field) {
  const mjtNum* size = &model.hfield_size[4 * field];
  const int columns = model.hfield_ncol[field];
  const int rows = model.hfield_nrow[field];
  const float* heights = &model.hfield_data[model.hfield_adr[field]];
  auto shape =
      std::make_unique<btHeightfieldTerrainShape>(columns, rows, heights, 0.0, 1.0, /*upAxis=*/2,
                                                  /*flipQuadEdges=*/true);
  shape->setLocalScaling({2 * size[0] / (columns - 1), 2 * size[1] / (rows - 1), size[2]});
  return {WithMargin(std::move(shape)), {0, 0, size[2] / 2}};
}

}  // namespace

Shape ShapeOf(const mjModel& model, ptrdiff_t geom) {
  const btVector3 size = VectorAt(model.geom_size, geom);
  switch (model.geom_type[geom]) {
    case mjGEOM_PLANE:
      return {std::make_unique<btStaticPlaneShape>(btVector3(0, 0, 1), 0)};
    case mjGEOM_SPHERE:
      return {std::make_unique<btSphereShape>(size[0])};
    case mjGEOM_CAPSULE:
      return {std::make_unique<btCapsuleShapeZ>(size[0], 2 * size[1])};
    case mjGEOM_CYLINDER:
      return {WithMargin(std::make_unique<btCylinderShapeZ>(btVector3(size[0], size[0], size[1])))};
    case mjGEOM_BOX:
      return {WithMargin(std::make_unique<btBoxShape>(size))};
    case mjGEOM_ELLIPSOID: {
      const btVector3 centre(0, 0, 0);
      const btScalar radius = 1;
      auto sphere = WithMargin(std::make_unique<btMultiSphereShape>(&centre, &radius, 1));
      sphere->setLocalScaling(size);
      return {std::move(sphere)};
    }
    case mjGEOM_MESH:
      return Hull(model, model.geom_dataid[geom]);
    case mjGEOM_HFIELD:
      return Heightfield(model, model.geom_dataid[geom]);
    default:
      return {};
  }
}

void SetFriction(const mjModel& model, int first, int second, btManifoldPoint& point) {
  if (model.geom_priority[first] < model.geom_priority[second]) std::swap(first, second);
  // The coefficients of sliding, torsional and rolling friction.
  btVector3 friction = VectorAt(model.geom_friction, first);
  int dimensions = model.geom_condim[first];
  if (const ptrdiff_t pair = ExplicitPairOf(model, first, second); pair >= 0) {
    const mjtNum* values = &model.pair_friction[5 * pair];
    friction = {values[0], values[2], values[3]};
    dimensions = model.pair_dim[pair];
  } else if (model.geom_priority[first] == model.geom_priority[second]) {
    friction.setMax(VectorAt(model.geom_friction, second));
    dimensions = std::max(dimensions, model.geom_condim[second]);
  }
  point.m_combinedFriction = dimensions >= 3 ? friction[0] : 0;
  point.m_combinedSpinningFriction = dimensions >= 4 ? friction[1] : 0;
  point.m_combinedRollingFriction = dimensions >= 6 ? friction[2] : 0;
  point.m_combinedRestitution = 0;
}

}  // namespace landfall::sim::bullet

#include "python/bindings/scene.h"

#include <algorithm>
#include <array>

#include "sim/model/geometry.h"
#include "sim/render/ray_caster.h"

namespace landfall::python {
namespace {

const char* ShapeName(int type) {
  constexpr std::array kNames = {"plane",     "height_field", "sphere", "capsule",
                                 "ellipsoid", "cylinder",     "box"};
  return type < std::ssize(kNames) ? kNames.at(type) : "mesh";
}

template <size_t Size, typename T>
std::array<T, Size> RowOf(const T* rows, ptrdiff_t row) {
  std::array<T, Size> values{};
  std::copy_n(rows + Size * row, Size, values.begin());
  return values;
}

nb::tuple HeightFieldSurface(const mjModel& model, ptrdiff_t field) {
  // A finer grid would take a browser too long to load.
  constexpr int kMostPoints = 600;
  const int rows = model.hfield_nrow[field];
  const int columns = model.hfield_ncol[field];
  const int stride = 1 + (std::max(rows, columns) - 1) / kMostPoints;
  const int across = 1 + (columns - 1) / stride;
  const auto [half_x, half_y, height, depth] = RowOf<4>(model.hfield_size, field);
  std::vector<double> vertices;
  std::vector<int> faces;
  for (int row = 0; row < rows; row += stride) {
    for (int column = 0; column < columns; column += stride) {
      const auto at = static_cast<int>(vertices.size() / 3);
      vertices.insert(
          vertices.end(),
          {half_x * (2.0 * column / (columns - 1) - 1), half_y * (2.0 * row / (rows - 1) - 1),
           height * model.hfield_data[model.hfield_adr[field] + row * columns + column]});
      if (row > 0 && column > 0)
        faces.insert(faces.end(), {at, at - 1, at - across - 1, at, at - across - 1, at - across});
    }
  }
  return nb::make_tuple(CopyOf(vertices.data(), vertices.size() / 3, 3),
                        CopyOf(faces.data(), faces.size() / 3, 3));
}

// Each row has a contact's position and its normal.
nb::object ContactsOf(const mjModel& model, mjData& data) {
  mj_collision(&model, &data);
  std::vector<double> rows;
  for (const mjContact& contact : std::span(data.contact, data.ncon)) {
    rows.insert(rows.end(), contact.pos, contact.pos + 3);
    rows.insert(rows.end(), contact.frame, contact.frame + 3);
  }
  return CopyOf(rows.data(), rows.size() / 6, 6);
}

// For each flex that is a solid: the three corners of each of its outer faces, and its colour.
nb::list FlexesOf(const mjModel& model, const mjData& data) {
  nb::list flexes;
  for (int flex = 0; flex < model.nflex; ++flex) {
    if (model.flex_dim[flex] != 3) continue;
    const double* vertices = &data.flexvert_xpos[ptrdiff_t{3} * model.flex_vertadr[flex]];
    std::vector<double> corners;
    for (const ptrdiff_t vertex : std::span(&model.flex_shell[model.flex_shelldataadr[flex]],
                                            size_t{3} * model.flex_shellnum[flex]))
      corners.insert(corners.end(), &vertices[3 * vertex], &vertices[3 * vertex + 3]);
    flexes.append(nb::make_tuple(CopyOf(corners.data(), corners.size() / 3, 3),
                                 RowOf<4>(model.flex_rgba, flex)));
  }
  return flexes;
}

// Each row has the start and the end of a ray, without the sensor's noise or delay.
nb::object RaysOf(const sim::World& world, const mjModel& model, const mjData& data) {
  const sim::RayCaster caster(model, data);
  std::vector<int> scratch;
  std::vector<double> rows;
  for (const sim::Lidar& lidar : world.lidars) {
    std::vector<float> distances_m(lidar.directions.size());
    lidar.Scan(model, data, caster, scratch, distances_m);
    for (size_t i = 0; i < distances_m.size(); ++i) {
      const auto [origin, direction] = lidar.RayOf(lidar.mount.PoseIn(data), lidar.directions[i]);
      for (const sim::Vector& end : {origin, origin + direction * distances_m[i]})
        rows.insert(rows.end(), end.v.begin(), end.v.end());
    }
  }
  return CopyOf(rows.data(), rows.size() / 6, 6);
}

}  // namespace

nb::list ShapesOf(const sim::World& world, const mjModel& model) {
  nb::list shapes;
  for (int geom = 0; geom < model.ngeom; ++geom) {
    const bool is_field = model.geom_type[geom] == mjGEOM_HFIELD;
    nb::dict shape;
    shape["kind"] = ShapeName(model.geom_type[geom]);
    shape["body"] = model.geom_bodyid[geom];
    shape["size"] = is_field
                        ? RowOf<3>(&model.hfield_size[ptrdiff_t{4} * model.geom_dataid[geom]], 0)
                        : RowOf<3>(model.geom_size, geom);
    shape["position"] = RowOf<3>(model.geom_pos, geom);
    shape["quaternion"] = RowOf<4>(model.geom_quat, geom);
    shape["rgba"] = RowOf<4>(sim::RgbaOf(model, geom), 0);
    shape["radius"] = model.geom_rbound[geom];
    shape["visible"] = sim::IsVisible(model, geom);
    shape["collides"] = sim::Collides(model, geom);
    shape["of_robot"] = static_cast<bool>(world.robot.owns_geom[geom]);
    shapes.append(shape);
  }
  return shapes;
}

nb::tuple SurfaceOf(const mjModel& model, int geom, bool as_collided) {
  if (geom < 0 || geom >= model.ngeom || model.geom_dataid[geom] < 0)
    throw std::invalid_argument("the geom is neither a mesh nor a height field");
  const int data = model.geom_dataid[geom];
  if (model.geom_type[geom] == mjGEOM_HFIELD) return HeightFieldSurface(model, data);
  const int* faces = &model.mesh_face[ptrdiff_t{3} * model.mesh_faceadr[data]];
  ptrdiff_t count = model.mesh_facenum[data];
  // MuJoCo collides with a mesh's convex hull, whose faces come last in the mesh's graph.
  if (as_collided && model.geom_type[geom] == mjGEOM_MESH && model.mesh_graphadr[data] >= 0) {
    const int* graph = &model.mesh_graph[model.mesh_graphadr[data]];
    count = graph[1];
    faces = graph + 2 + ptrdiff_t{3} * graph[0] + 3 * count;
  }
  return nb::make_tuple(CopyOf(&model.mesh_vert[ptrdiff_t{3} * model.mesh_vertadr[data]],
                               model.mesh_vertnum[data], 3),
                        CopyOf(faces, count, 3));
}

nb::dict PosesOf(const sim::World& world, const mjModel& model, const double* positions,
                 mjData& data) {
  std::copy_n(positions, model.nq, data.qpos);
  mj_fwdKinematics(&model, &data);
  std::vector<double> site_quaternions(4 * model.nsite);
  for (ptrdiff_t site = 0; site < model.nsite; ++site)
    mju_mat2Quat(&site_quaternions[4 * site], &data.site_xmat[9 * site]);
  nb::dict poses;
  poses["body_positions"] = CopyOf(data.xpos, model.nbody, 3);
  poses["body_quaternions"] = CopyOf(data.xquat, model.nbody, 4);
  poses["site_positions"] = CopyOf(data.site_xpos, model.nsite, 3);
  poses["site_quaternions"] = CopyOf(site_quaternions.data(), model.nsite, 4);
  poses["base_body"] = world.robot.base_body;
  poses["floats"] = world.robot.floats();
  poses["contacts"] = ContactsOf(model, data);
  poses["flexes"] = FlexesOf(model, data);
  poses["rays"] = RaysOf(world, model, data);
  return poses;
}

}  // namespace landfall::python

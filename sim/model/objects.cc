#include "sim/model/objects.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/config/key_error.h"
#include "common/config/scalar.h"
#include "sim/model/scans.h"
#include "sim/model/soft_objects.h"

namespace landfall::sim {
namespace {

constexpr int kAllContactBits = 0x7FFFFFFF;
// Over all of an object's meshes.
constexpr size_t kMostObjectParts = 4000;

using Meshes = std::vector<std::vector<ConvexPart>>;

struct Shape {
  mjtGeom type;
  int sizes;
};

Shape ShapeOf(const proto::SceneObject& object) {
  if (object.shape() == "sphere") return {mjGEOM_SPHERE, 1};
  if (object.shape() == "cylinder") return {mjGEOM_CYLINDER, 2};
  if (object.shape() == "capsule" || IsCable(object)) return {mjGEOM_CAPSULE, 2};
  return {mjGEOM_BOX, 3};
}

// The geom's moments of inertia for a mass of 1 kg, about its centre and along its own axes.
std::array<double, 3> UnitInertiaOf(const mjsGeom& geom) {
  const double x = geom.size[0] * geom.size[0];
  const double y = geom.size[1] * geom.size[1];
  const double z = geom.size[2] * geom.size[2];
  if (geom.type == mjGEOM_BOX) return {(y + z) / 3, (x + z) / 3, (x + y) / 3};
  if (geom.type == mjGEOM_SPHERE) return {0.4 * x, 0.4 * x, 0.4 * x};
  // A capsule is a cylinder and two half spheres. `caps` is the share of the mass in the half
  // spheres.
  const double radius = geom.size[0];
  const double half = geom.size[1];
  const double caps = geom.type == mjGEOM_CAPSULE ? 2 * radius / (2 * radius + 3 * half) : 0;
  const double across = (1 - caps) * (x / 4 + y / 3) + caps * (0.4 * x + y + 0.75 * radius * half);
  return {across, across, (1 - caps) * x / 2 + caps * 0.4 * x};
}

// Gives one of an object's geoms its look and its contacts.
void SetSurface(const proto::SceneObject& object, double timestep_s, mjsGeom& geom) {
  std::ranges::copy(object.colour(), geom.rgba);
  geom.rgba[3] = 1;
  mjs_setString(geom.material, "");
  geom.group = 0;
  geom.contype = geom.conaffinity = kAllContactBits;
  geom.friction[0] = object.friction();
  // The priority makes contacts use the object's own friction. They are as hard as the timestep
  // allows.
  geom.priority = 2;
  geom.solref[0] = 2 * timestep_s;
  geom.solref[1] = 1;
  geom.solimp[0] = 0.95;
  geom.solimp[1] = 0.99;
  geom.solimp[2] = 0.001;
}

// This and the next give the geoms the body's mass, and the body an inertia of its own too, since a
// model's compiler options may take either.
std::vector<mjsGeom*> AddPrimitive(const proto::SceneObject& object, mjsBody& body) {
  mjsGeom& geom = AddGeom(&body, ShapeOf(object).type);
  std::ranges::transform(object.size_m(), geom.size, [](double size) { return size / 2; });
  geom.mass = body.mass;
  mju_zero3(body.ipos);
  mju_scl3(body.inertia, UnitInertiaOf(geom).data(), body.mass);
  return {&geom};
}

// The mass is the first mesh's, until an episode draws another.
std::vector<mjsGeom*> AddParts(const std::string& name, const Meshes& meshes, mjsBody& body,
                               mjSpec& spec) {
  const Solid solid = SolidOf(meshes.front());
  std::ranges::copy(solid.centre, body.ipos);
  std::ranges::copy(solid.axes, body.iquat);
  mju_scl3(body.inertia, solid.unit_inertia.data(), body.mass);
  std::vector<mjsGeom*> geoms;
  for (const std::vector<ConvexPart>& parts : meshes) {
    const double density = &parts == meshes.data() ? body.mass / solid.volume_m3 : 0;
    for (const ConvexPart& part : parts) {
      const std::string mesh_name = absl::StrCat("landfall/", name, "/", geoms.size());
      mjsMesh& mesh = *mjs_addMesh(&spec, nullptr);
      mjs_setName(mesh.element, mesh_name.c_str());
      mjs_setFloat(mesh.uservert, part.vertices[0].data(),
                   3 * static_cast<int>(part.vertices.size()));
      std::ranges::fill(mesh.scale, 1);
      mesh.maxhullvert = -1;
      mesh.inertia = mjMESH_INERTIA_CONVEX;
      mjsGeom& geom = *geoms.emplace_back(&AddGeom(&body, mjGEOM_MESH));
      mjs_setString(geom.meshname, mesh_name.c_str());
      geom.mass = density * SolidOf({&part, 1}).volume_m3;
    }
  }
  return geoms;
}

mjsBody& ParentOf(const proto::SceneObject& object, mjSpec& spec) {
  mjsBody* parent = mjs_findBody(&spec, object.has_parent() ? object.parent().c_str() : "world");
  if (parent != nullptr) return *parent;
  throw MujocoError(absl::StrCat("the scene's object ", Quoted(object.name()), " has the parent ",
                                 Quoted(object.parent()),
                                 ", which is neither a body of the model nor an earlier object"));
}

std::vector<mjsGeom*> AddRigidObject(const proto::SceneObject& object, const Meshes& meshes,
                                     double mass_kg, mjsBody& parent, mjSpec& spec) {
  mjsBody& body = *mjs_addBody(&parent, nullptr);
  mjs_setName(body.element, object.name().c_str());
  std::ranges::copy(object.position_m(), body.pos);
  // The centre of mass can be randomized only if MuJoCo does not treat the body as simple.
  body.simple = 0;
  body.mass = mass_kg;
  body.explicitinertial = true;
  if (object.has_mass_kg() && !object.has_parent()) mjs_addFreeJoint(&body);
  return meshes.empty() ? AddPrimitive(object, body) : AddParts(object.name(), meshes, body, spec);
}

void AddObject(const proto::SceneObject& object, const Meshes& meshes, double timestep_s,
               double mass_scale, mjSpec& spec) {
  mjsBody& parent = ParentOf(object, spec);
  for (const mjtObj type : {mjOBJ_BODY, mjOBJ_GEOM}) {
    if (mjs_findElement(&spec, type, object.name().c_str()) != nullptr)
      throw MujocoError(absl::StrCat("the name of the scene's object ", Quoted(object.name()),
                                     " is taken by another body or geom"));
  }
  const double mass_kg = object.has_mass_kg() ? object.mass_kg() : 1e-6;
  if (spec.compiler.settotalmass > 0) spec.compiler.settotalmass += mass_kg;
  // Terms find the object by its name, which it would lose if it were fused with its parent.
  if (object.has_parent() || !object.has_mass_kg()) spec.compiler.fusestatic = false;
  const double unscaled_kg = mass_kg / mass_scale;
  const std::vector<mjsGeom*> geoms =
      IsSoft(object) ? AddSoftObject(object, unscaled_kg, timestep_s, parent, spec)
                     : AddRigidObject(object, meshes, unscaled_kg, parent, spec);
  mjs_setName(geoms.front()->element, object.name().c_str());
  for (mjsGeom* geom : geoms) SetSurface(object, timestep_s, *geom);
  if (IsSoft(object) && !IsCable(object)) HandSurfaceToFlex(*geoms.front(), spec);
}

absl::Status CheckObject(const proto::SceneObject& object, const config::KeyPath& path) {
  if (!config::IsName(object.name()))
    return (path / "name")
        .Error("must be a letter followed by letters, digits and '_', not " +
               Quoted(object.name()));
  const bool has_mesh = !object.mesh().empty();
  if (has_mesh && object.has_shape())
    return (path / "shape").Error("cannot be given with a `mesh`; remove one of them");
  if (const int sizes = ShapeOf(object).sizes; !has_mesh && object.size_m_size() != sizes) {
    return (path / "size_m")
        .Error(object.size_m().empty()
                   ? "is missing; give the object a size, or a `mesh`"
                   : absl::StrCat("has ", object.size_m_size(), " numbers, and a ", object.shape(),
                                  " takes ", sizes));
  }
  const char* for_scans = "a `mesh`";
  const char* for_soft = "a cable or a soft box";
  for (const auto& [key, is_misplaced, use] :
       {std::tuple("unit", object.has_unit() && !has_mesh, for_scans),
        {"up", object.has_up() && !has_mesh, for_scans},
        {"tolerance_m", object.has_tolerance_m() && !has_mesh, for_scans},
        {"young_modulus_pa", object.has_young_modulus_pa() && !IsSoft(object), for_soft},
        {"relaxation_ms", object.has_relaxation_ms() && !IsSoft(object), for_soft},
        {"segments", object.has_segments() && !IsCable(object), "a cable"},
        {"direction", !object.direction().empty() && !IsCable(object), "a cable"}}) {
    if (is_misplaced) return (path / key).Error(absl::StrCat("is only for ", use));
  }
  if (object.position_m_size() != 3) return (path / "position_m").Error("must be [x, y, z]");
  if (object.colour_size() != 3) return (path / "colour").Error("must be [red, green, blue]");
  return absl::OkStatus();
}

absl::StatusOr<Meshes> MeshesOf(const proto::Bundle& bundle, const proto::SceneObject& object,
                                const config::KeyPath& key) {
  Meshes meshes;
  size_t parts = 0;
  for (const std::string& file : object.mesh()) {
    ABSL_ASSIGN_OR_RETURN(meshes.emplace_back(), DecodeBundled(bundle, file, key, DecodeParts));
    parts += meshes.back().size();
    if (parts > kMostObjectParts)
      return key.Error(
          absl::StrCat("has over ", WithCommas(kMostObjectParts),
                       " convex parts in all; use fewer meshes, or raise tolerance_m"));
  }
  return meshes;
}

}  // namespace

mjsGeom& AddGeom(mjsBody* body, mjtGeom type) {
  mjsGeom& geom = *mjs_addGeom(body, nullptr);
  mjsGeom plain;
  mjs_defaultGeom(&plain);
  geom.type = type;
  std::ranges::copy(plain.pos, geom.pos);
  std::ranges::copy(plain.quat, geom.quat);
  std::ranges::copy(plain.fromto, geom.fromto);
  mjs_setString(geom.meshname, "");
  geom.alt = plain.alt;
  geom.priority = plain.priority;
  geom.condim = std::max(geom.condim, plain.condim);
  geom.contype = geom.conaffinity = kAllContactBits;
  return geom;
}

absl::StatusOr<ModelEdit> ObjectEdit(const proto::Bundle& bundle, int index, double mass_scale) {
  const proto::Experiment& experiment = bundle.experiment();
  const proto::SceneObject& object = experiment.scene().objects(index);
  const config::KeyPath path = config::KeyPath{"scene", "objects"} / index;
  ABSL_RETURN_IF_ERROR(CheckObject(object, path));
  if (IsSoft(object)) {
    ABSL_RETURN_IF_ERROR(CheckSoftObject(object, experiment.physics(), path));
  }
  ABSL_ASSIGN_OR_RETURN(Meshes meshes, MeshesOf(bundle, object, path / "mesh"));
  return std::bind_front(AddObject, object, std::move(meshes),
                         experiment.physics().timestep_ms() / 1000, mass_scale);
}

std::vector<MeshSet> MeshSetsOf(const proto::Bundle& bundle, const mjModel& model) {
  std::vector<MeshSet> sets;
  for (const proto::SceneObject& object : bundle.experiment().scene().objects()) {
    if (object.mesh_size() < 2) continue;
    MeshSet& set = sets.emplace_back(mj_name2id(&model, mjOBJ_BODY, object.name().c_str()));
    const Meshes meshes = MeshesOf(bundle, object, {}).value_or(Meshes());
    for (const std::vector<ConvexPart>& parts : meshes)
      set.members.push_back({static_cast<int>(parts.size()), SolidOf(parts)});
  }
  return sets;
}

}  // namespace landfall::sim

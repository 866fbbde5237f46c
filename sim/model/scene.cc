#include "sim/model/scene.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/config/key_error.h"
#include "common/config/scalar.h"
#include "sim/model/terrain.h"

namespace landfall::sim {
namespace {

constexpr int kAllContactBits = 0x7FFFFFFF;

mjsBody* WorldOf(mjSpec& spec) { return mjs_findBody(&spec, "world"); }

std::string NameOf(mjsElement* element) { return mjs_getString(mjs_getName(element)); }

// The model's keyframes would have the wrong size once joints are added.
void DeleteKeyframes(mjSpec& spec) {
  while (mjsElement* key = mjs_firstElement(&spec, mjOBJ_KEY)) {
    if (mjs_delete(&spec, key) != 0) return;
  }
}

int CountBelow(const mjsBody* body, mjtObj type) {
  int count = 0;
  for (const mjsElement* element = mjs_firstChild(body, type, /*recurse=*/1); element != nullptr;
       element = mjs_nextChild(body, element, /*recurse=*/1))
    ++count;
  return count;
}

// The robot is the tree with the most joints. Sites break a tie, since a drone has no joints but
// has sites for its rotors.
mjsBody* FindRobotRoot(mjSpec& spec) {
  const auto size_of = [](const mjsBody* body) {
    return std::pair(CountBelow(body, mjOBJ_JOINT), CountBelow(body, mjOBJ_SITE));
  };
  mjsBody* root = nullptr;
  for (mjsElement* element = mjs_firstChild(WorldOf(spec), mjOBJ_BODY, /*recurse=*/0);
       element != nullptr; element = mjs_nextChild(WorldOf(spec), element, /*recurse=*/0)) {
    mjsBody* body = mjs_asBody(element);
    if (!body->mocap && (root == nullptr || size_of(body) > size_of(root))) root = body;
  }
  return root;
}

void AddFreeJoint(mjSpec& spec) {
  mjsBody* root = FindRobotRoot(spec);
  if (root != nullptr && mjs_firstChild(root, mjOBJ_JOINT, /*recurse=*/0) == nullptr)
    mjs_addFreeJoint(root);
}

void RemoveFreeJoint(mjSpec& spec) {
  const mjsBody* root = FindRobotRoot(spec);
  mjsElement* joint = root != nullptr ? mjs_firstChild(root, mjOBJ_JOINT, /*recurse=*/0) : nullptr;
  if (joint != nullptr && mjs_asJoint(joint)->type == mjJNT_FREE) mjs_delete(&spec, joint);
}

// Adds a geom that collides with every colliding geom. It takes no pose or shape from the model's
// top-level defaults, which are meant for the model's own links.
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

mjsGeom& AddGround(mjtGeom type, mjSpec& spec) {
  const bool is_taken = mjs_findElement(&spec, mjOBJ_GEOM, "ground") != nullptr;
  mjsGeom& ground = AddGeom(WorldOf(spec), type);
  mjs_setName(ground.element, is_taken ? "landfall/ground" : "ground");
  ground.size[0] = ground.size[1] = 0;
  ground.size[2] = 1;
  return ground;
}

// Adds the terrain as a height field whose lowest point is at height 0.
void AddTerrain(const proto::Terrain& terrain, mjSpec& spec) {
  const std::vector<float> heights = TerrainHeights(terrain);
  const auto [lowest, highest] = std::ranges::minmax(heights);
  mjsHField& field = *mjs_addHField(&spec);
  mjs_setName(field.element, kTerrainName);
  field.nrow = field.ncol = TerrainPoints(terrain);
  field.size[0] = field.size[1] = terrain.size_m() / 2;
  field.size[2] = std::max(1e-6F, highest - lowest);
  field.size[3] = 0.5;
  mjs_setFloat(field.userdata, heights.data(), static_cast<int>(heights.size()));
  mjs_setString(AddGround(mjGEOM_HFIELD, spec).hfieldname, kTerrainName);
}

struct Shape {
  mjtGeom type;
  int sizes;
};

Shape ShapeOf(const proto::SceneObject& object) {
  if (object.shape() == "box") return {mjGEOM_BOX, 3};
  if (object.shape() == "sphere") return {mjGEOM_SPHERE, 1};
  return {object.shape() == "cylinder" ? mjGEOM_CYLINDER : mjGEOM_CAPSULE, 2};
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

// Gives an object exactly the stated mass, whatever the model's compiler options are. The body gets
// an explicit inertial too, for models that do not derive inertia from geoms.
void SetMass(double mass_kg, double mass_scale, mjsBody& body, mjsGeom& geom, mjSpec& spec) {
  body.mass = geom.mass = mass_kg / mass_scale;
  body.explicitinertial = true;
  mju_zero3(body.ipos);
  mju_scl3(body.inertia, UnitInertiaOf(geom).data(), body.mass);
  if (spec.compiler.settotalmass > 0) spec.compiler.settotalmass += mass_kg;
}

void AddObject(const proto::SceneObject& object, double timestep_s, double mass_scale,
               mjSpec& spec) {
  mjsBody* parent =
      object.has_parent() ? mjs_findBody(&spec, object.parent().c_str()) : WorldOf(spec);
  if (parent == nullptr) {
    throw MujocoError(absl::StrCat("the scene's object ", Quoted(object.name()), " has the parent ",
                                   Quoted(object.parent()),
                                   ", which is neither a body of the model nor an earlier object"));
  }
  mjsBody& body = *mjs_addBody(parent, nullptr);
  std::ranges::copy(object.position_m(), body.pos);
  // The centre of mass can be randomized only if MuJoCo does not treat the body as simple.
  body.simple = 0;
  if (object.has_mass_kg() && !object.has_parent()) mjs_addFreeJoint(&body);
  mjsGeom& geom = AddGeom(&body, ShapeOf(object).type);
  for (mjsElement* element : {body.element, geom.element}) {
    if (mjs_setName(element, object.name().c_str()) != 0)
      throw MujocoError(absl::StrCat("the name of the scene's object ", Quoted(object.name()),
                                     " is taken by another body or geom"));
  }
  std::ranges::transform(object.size_m(), geom.size, [](double size) { return size / 2; });
  SetMass(object.has_mass_kg() ? object.mass_kg() : 1e-6, mass_scale, body, geom, spec);
  // Terms find the object by its name, which it would lose if it were fused with its parent.
  if (object.has_parent() || !object.has_mass_kg()) spec.compiler.fusestatic = false;
  std::ranges::copy(object.colour(), geom.rgba);
  geom.rgba[3] = 1;
  mjs_setString(geom.material, "");
  geom.group = 0;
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

absl::Status CheckObject(const proto::SceneObject& object, const config::KeyPath& path) {
  if (!config::IsName(object.name()))
    return (path / "name")
        .Error("must be a letter followed by letters, digits and '_', not " +
               Quoted(object.name()));
  if (const int sizes = ShapeOf(object).sizes; object.size_m_size() != sizes) {
    return (path / "size_m")
        .Error(absl::StrCat("has ", object.size_m_size(), " numbers, and a ", object.shape(),
                            " takes ", sizes));
  }
  if (object.position_m_size() != 3) return (path / "position_m").Error("must be [x, y, z]");
  if (object.colour_size() != 3) return (path / "colour").Error("must be [red, green, blue]");
  return absl::OkStatus();
}

}  // namespace

void NameGeoms(mjSpec& spec) {
  std::map<std::string, int> counts;
  for (mjsElement* geom = mjs_firstElement(&spec, mjOBJ_GEOM); geom != nullptr;
       geom = mjs_nextElement(&spec, geom)) {
    const std::string body = NameOf(mjs_getParent(geom)->element);
    const int index = counts[body]++;
    if (NameOf(geom).empty()) mjs_setName(geom, absl::StrCat(body, "/", index).c_str());
  }
}

absl::StatusOr<std::vector<ModelEdit>> SceneEdits(const proto::Experiment& experiment,
                                                  double mass_scale) {
  const proto::Scene& scene = experiment.scene();
  std::vector<ModelEdit> edits = {DeleteKeyframes, NameGeoms};
  if (experiment.robot().floating()) edits.emplace_back(AddFreeJoint);
  if (experiment.robot().held()) edits.emplace_back(RemoveFreeJoint);
  if (scene.ground() == "plane")
    edits.emplace_back([](mjSpec& spec) { AddGround(mjGEOM_PLANE, spec); });
  if (scene.ground() == "rough") {
    if (const int cells = TerrainPoints(scene.terrain()) - 1; cells > kMostTerrainCells) {
      return config::KeyPath{"scene", "terrain", "cell_m"}.Error(
          absl::StrCat("makes ", cells, " cells along a side; the limit is ", kMostTerrainCells,
                       ", so use larger cells or a smaller scene.terrain.size_m"));
    }
    edits.emplace_back(std::bind_front(AddTerrain, scene.terrain()));
  }
  for (int i = 0; i < scene.objects_size(); ++i) {
    ABSL_RETURN_IF_ERROR(CheckObject(scene.objects(i), config::KeyPath{"scene", "objects"} / i));
    edits.emplace_back(std::bind_front(AddObject, scene.objects(i),
                                       experiment.physics().timestep_ms() / 1000, mass_scale));
  }
  return edits;
}

}  // namespace landfall::sim

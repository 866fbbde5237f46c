#include "common/sim/scene.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/config/key_error.h"
#include "common/config/scalar.h"
#include "common/sim/terrain.h"

namespace landfall::sim {
namespace {

constexpr int kEverything = 0x7FFFFFFF;

mjsBody* WorldOf(mjSpec& spec) { return mjs_findBody(&spec, "world"); }

std::string NameOf(mjsElement* element) { return mjs_getString(mjs_getName(element)); }

// They would not fit a model that has gained joints.
void DeleteKeyframes(mjSpec& spec) {
  while (mjsElement* key = mjs_firstElement(&spec, mjOBJ_KEY)) {
    if (mjs_delete(&spec, key) != 0) return;
  }
}

void Float(mjSpec& spec) {
  mjsElement* root = mjs_firstChild(WorldOf(spec), mjOBJ_BODY, /*recurse=*/0);
  if (root != nullptr && mjs_firstChild(mjs_asBody(root), mjOBJ_JOINT, /*recurse=*/0) == nullptr)
    mjs_addFreeJoint(mjs_asBody(root));
}

void Hold(mjSpec& spec) {
  mjsElement* root = mjs_firstChild(WorldOf(spec), mjOBJ_BODY, /*recurse=*/0);
  mjsElement* joint =
      root != nullptr ? mjs_firstChild(mjs_asBody(root), mjOBJ_JOINT, /*recurse=*/0) : nullptr;
  if (joint != nullptr && mjs_asJoint(joint)->type == mjJNT_FREE) mjs_delete(&spec, joint);
}

// "BODY/0", "BODY/1" ..., so that an experiment can pick them.
void NameGeoms(mjSpec& spec) {
  std::map<std::string, int> counts;
  for (mjsElement* geom = mjs_firstElement(&spec, mjOBJ_GEOM); geom != nullptr;
       geom = mjs_nextElement(&spec, geom)) {
    const std::string body = NameOf(mjs_getParent(geom)->element);
    const int index = counts[body]++;
    if (NameOf(geom).empty()) mjs_setName(geom, absl::StrCat(body, "/", index).c_str());
  }
}

// One that every colliding geom collides with, and that takes no place or shape from the model's
// top-level defaults: those are for its own links.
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
  geom.contype = geom.conaffinity = kEverything;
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

// Its lowest point is at height 0.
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

// Lets an object take its inertia from its shape, where the model's own bodies do not.
void AllowInertiaFromShapes(mjSpec& spec) {
  if (spec.compiler.inertiafromgeom != mjINERTIAFROMGEOM_FALSE) return;
  spec.compiler.inertiafromgeom = mjINERTIAFROMGEOM_AUTO;
  for (mjsElement* geom = mjs_firstElement(&spec, mjOBJ_GEOM); geom != nullptr;
       geom = mjs_nextElement(&spec, geom))
    mjs_asGeom(geom)->mass = 0;
}

void AddObject(const proto::SceneObject& object, double timestep_s, mjSpec& spec) {
  AllowInertiaFromShapes(spec);
  mjsBody* parent =
      object.has_parent() ? mjs_findBody(&spec, object.parent().c_str()) : WorldOf(spec);
  if (parent == nullptr) {
    throw MujocoError(absl::StrCat("the scene's object ", Quoted(object.name()), " has the parent ",
                                   Quoted(object.parent()),
                                   ", which is no body or earlier object"));
  }
  mjsBody& body = *mjs_addBody(parent, nullptr);
  std::ranges::copy(object.position_m(), body.pos);
  // So that its centre of mass may be randomized.
  body.simple = 0;
  if (object.has_mass_kg() && !object.has_parent()) mjs_addFreeJoint(&body);
  mjsGeom& geom = AddGeom(&body, ShapeOf(object).type);
  for (mjsElement* element : {body.element, geom.element}) {
    if (mjs_setName(element, object.name().c_str()) != 0)
      throw MujocoError(
          absl::StrCat("the name of the scene's object ", Quoted(object.name()), " is taken"));
  }
  std::ranges::transform(object.size_m(), geom.size, [](double size) { return size / 2; });
  geom.mass = object.has_mass_kg() ? object.mass_kg() : 1e-6;
  std::ranges::copy(object.colour(), geom.rgba);
  geom.rgba[3] = 1;
  mjs_setString(geom.material, "");
  geom.group = 0;
  geom.friction[0] = object.friction();
  // Its own friction counts, and it is as hard as the timestep allows.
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

absl::StatusOr<std::vector<ModelEdit>> SceneEdits(const proto::Experiment& experiment) {
  const proto::Scene& scene = experiment.scene();
  std::vector<ModelEdit> edits = {DeleteKeyframes, NameGeoms};
  if (experiment.robot().floating()) edits.emplace_back(Float);
  if (experiment.robot().held()) edits.emplace_back(Hold);
  if (scene.ground() == "plane")
    edits.emplace_back([](mjSpec& spec) { AddGround(mjGEOM_PLANE, spec); });
  if (scene.ground() == "rough") {
    if (const int cells = TerrainPoints(scene.terrain()) - 1; cells > kMostTerrainCells) {
      return config::KeyPath{"scene", "terrain", "cell_m"}.Error(
          absl::StrCat("makes ", cells, " cells along a side; the limit is ", kMostTerrainCells));
    }
    edits.emplace_back(std::bind_front(AddTerrain, scene.terrain()));
  }
  for (int i = 0; i < scene.objects_size(); ++i) {
    ABSL_RETURN_IF_ERROR(CheckObject(scene.objects(i), config::KeyPath{"scene", "objects"} / i));
    edits.emplace_back(
        std::bind_front(AddObject, scene.objects(i), experiment.physics().timestep_ms() / 1000));
  }
  return edits;
}

}  // namespace landfall::sim

#include "sim/model/scene.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/config/key_error.h"
#include "sim/model/names.h"
#include "sim/model/objects.h"
#include "sim/model/scans.h"
#include "sim/model/terrain.h"

namespace landfall::sim {
namespace {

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

mjsGeom& AddGround(mjtGeom type, mjSpec& spec) {
  const bool is_taken = mjs_findElement(&spec, mjOBJ_GEOM, "ground") != nullptr;
  mjsGeom& ground = AddGeom(WorldOf(spec), type);
  mjs_setName(ground.element, is_taken ? "landfall/ground" : "ground");
  ground.size[0] = ground.size[1] = 0;
  ground.size[2] = 1;
  return ground;
}

// Adds the terrain as a height field whose lowest point is at height 0.
void AddTerrain(const HeightGrid& grid, mjSpec& spec) {
  const std::vector<float>& heights = grid.heights;
  const auto [lowest, highest] = std::ranges::minmax(heights);
  mjsHField& field = *mjs_addHField(&spec);
  mjs_setName(field.element, kTerrainName);
  field.nrow = grid.rows;
  field.ncol = grid.columns;
  field.size[0] = grid.width_m / 2;
  field.size[1] = grid.depth_m / 2;
  field.size[2] = std::max(1e-6F, highest - lowest);
  field.size[3] = 0.5;
  mjs_setFloat(field.userdata, heights.data(), static_cast<int>(heights.size()));
  mjs_setString(AddGround(mjGEOM_HFIELD, spec).hfieldname, kTerrainName);
}

absl::StatusOr<HeightGrid> GridOf(const proto::Bundle& bundle) {
  const proto::Terrain& terrain = bundle.experiment().scene().terrain();
  if (terrain.has_file())
    return DecodeBundled(bundle, terrain.file(), {"scene", "terrain", "file"}, DecodeGrid);
  if (const int cells = TerrainPoints(terrain) - 1; cells > kMostTerrainCells) {
    return config::KeyPath{"scene", "terrain", "cell_m"}.Error(
        absl::StrCat("makes ", cells, " cells along a side; the limit is ", kMostTerrainCells,
                     ", so use larger cells or a smaller scene.terrain.size_m"));
  }
  return TiledTerrain(terrain);
}

// Adds one of MuJoCo's exclusions for each pair in `robot.excluded_contacts`.
absl::StatusOr<ModelEdit> ExclusionEdit(const proto::Bundle& bundle) {
  const proto::Value& listed = bundle.experiment().robot().excluded_contacts();
  const config::KeyPath path{"robot", "excluded_contacts"};
  if (!listed.has_list()) return path.Error("must be a list of pairs, such as [[wrist, hand]]");
  ABSL_ASSIGN_OR_RETURN(const ModelPtr alone, CompileAlone(bundle));
  const NameSet bodies = NameSet::Of(*alone, mjOBJ_BODY);
  std::set<std::vector<std::string>> pairs;
  for (int i = 0; i < listed.list().items_size(); ++i) {
    ABSL_ASSIGN_OR_RETURN(std::vector<int> pair, bodies.Select(listed.list().items(i), path / i));
    if (pair.size() != 2)
      return (path / i).Error(
          absl::StrCat("must name two different bodies, as in [[wrist, hand]], but names [",
                       absl::StrJoin(bodies.NamesAt(pair), ", "), "]"));
    std::ranges::sort(pair);
    pairs.insert(bodies.NamesAt(pair));
  }
  return [pairs](mjSpec& spec) {
    for (const std::vector<std::string>& pair : pairs) {
      const mjsExclude& exclusion = *mjs_addExclude(&spec);
      mjs_setString(exclusion.bodyname1, pair[0].c_str());
      mjs_setString(exclusion.bodyname2, pair[1].c_str());
    }
  };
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

absl::StatusOr<std::vector<ModelEdit>> SceneEdits(const proto::Bundle& bundle, double mass_scale) {
  const proto::Experiment& experiment = bundle.experiment();
  const proto::Scene& scene = experiment.scene();
  std::vector<ModelEdit> edits = {DeleteKeyframes, NameGeoms};
  if (experiment.robot().floating()) edits.emplace_back(AddFreeJoint);
  if (experiment.robot().held()) edits.emplace_back(RemoveFreeJoint);
  if (const proto::Value& pairs = experiment.robot().excluded_contacts();
      experiment.robot().has_excluded_contacts() &&
      (!pairs.has_list() || pairs.list().items_size() > 0)) {
    ABSL_ASSIGN_OR_RETURN(edits.emplace_back(), ExclusionEdit(bundle));
  }
  if (scene.ground() == "plane")
    edits.emplace_back([](mjSpec& spec) { AddGround(mjGEOM_PLANE, spec); });
  if (scene.ground() == "rough") {
    ABSL_ASSIGN_OR_RETURN(HeightGrid grid, GridOf(bundle));
    edits.emplace_back(std::bind_front(AddTerrain, std::move(grid)));
  }
  for (int i = 0; i < scene.objects_size(); ++i) {
    ABSL_ASSIGN_OR_RETURN(edits.emplace_back(), ObjectEdit(bundle, i, mass_scale));
  }
  return edits;
}

}  // namespace landfall::sim

#include <algorithm>
#include <cstddef>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/mesh_size.h"
#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;

// Lets each environment have its own shapes on these bodies.
void PatchShapes(std::span<const int> bodies, sim::World& world) {
  mjModel& model = *world.model;
  world.patch.AddInertialFrames(model);
  world.patch.Add(&mjModel::geom_size, 3 * model.ngeom);
  world.patch.Add(&mjModel::geom_pos, 3 * model.ngeom);
  world.patch.Add(&mjModel::geom_aabb, 6 * model.ngeom);
  world.patch.Add(&mjModel::geom_rbound, model.ngeom);
  model.opt.disableflags |= mjDSBL_MIDPHASE;
  std::vector<int> meshes;
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (model.geom_type[geom] == mjGEOM_MESH &&
        std::ranges::count(bodies, model.geom_bodyid[geom]) > 0)
      meshes.push_back(geom);
  }
  world.patch.AddFollower([&model, meshes](mjModel& own) {
    for (const int geom : meshes) sim::FollowRadius(model, geom, own);
  });
}

void ScaleBody(ptrdiff_t body, double scale, mjModel& model) {
  const auto multiply = [](mjtNum* values, int count, double by) {
    mju_scl(values, values, by, count);
  };
  multiply(&model.body_ipos[3 * body], 3, scale);
  multiply(&model.body_inertia[3 * body], 3, scale * scale);
  const ptrdiff_t first = model.body_geomadr[body];
  const int geoms = model.body_geomnum[body];
  multiply(&model.geom_size[3 * first], 3 * geoms, scale);
  multiply(&model.geom_pos[3 * first], 3 * geoms, scale);
  multiply(&model.geom_aabb[6 * first], 6 * geoms, scale);
  multiply(&model.geom_rbound[first], geoms, scale);
}

bool CanBeScaled(const mjModel& model, int geom) {
  const int type = model.geom_type[geom];
  if (type != mjGEOM_MESH) return type >= mjGEOM_SPHERE && type <= mjGEOM_BOX;
  int users = 0;
  for (int other = 0; other < model.ngeom; ++other) {
    if (model.geom_type[other] >= mjGEOM_MESH &&
        model.geom_dataid[other] == model.geom_dataid[geom])
      ++users;
  }
  return users == 1;
}

// Everything that MuJoCo's compiler derives from a shape's size is proportional to that size, so
// the model need not be recompiled.
Randomizer Size(TermContext& context) {
  const mjModel& model = context.model();
  const std::vector<int> bodies = context.Select("bodies", mjOBJ_BODY);
  for (const int body : bodies) {
    const std::string name = Quoted(sim::NameSet::Of(model, mjOBJ_BODY).names()[body]);
    context.Require(body > 0, "cannot scale the world body; name objects in `bodies`");
    context.Require(model.body_geomnum[body] > 0,
                    absl::StrCat("cannot scale ", name, ", which has no geoms"));
    context.Require(std::count(model.body_parentid, model.body_parentid + model.nbody, body) == 0,
                    absl::StrCat("can scale only bodies with no children, unlike ", name));
    for (int i = 0; i < model.body_geomnum[body]; ++i) {
      context.Require(
          CanBeScaled(model, model.body_geomadr[body] + i),
          absl::StrCat("needs ", name,
                       " to have only primitive geoms, and meshes that no other geom has"));
    }
  }
  PatchShapes(bodies, context.world());
  return {[bodies](Draw& draw, sim::MutablePhysics& physics) {
    for (const int body : bodies) ScaleBody(body, draw.Next(), physics.model);
  }};
}

void ChooseMesh(const sim::MeshSet& set, double share, mjModel& model) {
  const size_t count = set.members.size();
  const size_t chosen =
      std::min(count - 1, static_cast<size_t>(share * static_cast<double>(count)));
  const ptrdiff_t body = set.body;
  double* radii = &model.geom_rbound[model.body_geomadr[body]];
  for (size_t i = 0; i < count; radii += set.members[i++].parts) {
    if (i != chosen) std::fill_n(radii, set.members[i].parts, sim::kAbsentMeshRadius);
  }
  const sim::Solid& solid = set.members[chosen].solid;
  std::ranges::copy(solid.centre, &model.body_ipos[3 * body]);
  std::ranges::copy(solid.axes, &model.body_iquat[4 * body]);
  mju_scl3(&model.body_inertia[3 * body], solid.unit_inertia.data(), model.body_mass[body]);
}

Randomizer MeshChoice(TermContext& context) {
  const int body = context.Frame("object").Body(context.model());
  const std::vector<sim::MeshSet>& sets = context.world().mesh_sets;
  const auto set = std::ranges::find(sets, body, &sim::MeshSet::body);
  // A run that drew from a set may be evaluated with a single shape.
  if (set == sets.end())
    return {.apply = [](Draw&, sim::MutablePhysics&) {}, .can_be_fitted = false};
  PatchShapes({&body, 1}, context.world());
  return {.apply =
              [set = *set](Draw& draw, sim::MutablePhysics& physics) {
                ChooseMesh(set, draw.Next(), physics.model);
              },
          .can_be_fitted = false};
}

Randomizer SoftMaterial(TermContext& context, bool is_stiffness) {
  sim::World& world = context.world();
  context.Require(!world.soft_objects.empty(), "needs a cable or a soft box under scene.objects");
  std::vector<std::string> names(world.soft_objects.size());
  std::ranges::transform(world.soft_objects, names.begin(), &sim::SoftObject::name);
  const mjModel& model = context.model();
  world.patch.Add(&mjModel::jnt_stiffness, model.njnt);
  world.patch.Add(&mjModel::dof_damping, model.nv);
  world.patch.Add(&mjModel::eq_solref, mjNREF * model.neq);
  world.patch.Add(&mjModel::eq_solimp, mjNIMP * model.neq);
  return ForEach(context.Select("objects", {"soft object", names}),
                 [objects = world.soft_objects, is_stiffness](int index, double scale,
                                                              sim::MutablePhysics& physics) {
                   objects[index].Scale(is_stiffness ? scale : 1, is_stiffness ? 1 : scale,
                                        physics.model);
                 });
}

}  // namespace

Catalog<Randomizer> ObjectRandomizers() {
  const std::vector<Parameter> soft =
      SelectionParameters("objects", "'*'", "The cables and soft boxes to change.");
  return {
      {"size_scale",
       "Scales the size of each body's geoms, and its inertia to match. Its mass stays the same.",
       DrawnFrom({0.01, 100},
                 SelectionParameters("bodies", "",
                                     "The bodies to scale. Each must have no child bodies, and no "
                                     "mesh that another geom has too.")),
       Size,
       {Category::kGeometry, Change::kScale}},
      {std::string(kMeshChoice),
       "Chooses one of an object's meshes. The range from 0 to 1 is divided evenly among them, in "
       "their order. An object with several meshes gets this randomizer by itself, as `NAME_mesh`.",
       DrawnFrom({0, 1}, {{"object", kText, "", "The name of the object."}}), MeshChoice,
       Category::kGeometry},
      {"soft_stiffness_scale",
       "Scales each soft object's `young_modulus_pa`. Its relaxation time stays the same.",
       DrawnFrom({0.1, 10}, soft),
       [](TermContext& context) { return SoftMaterial(context, /*is_stiffness=*/true); },
       {Category::kContactSoftness, Change::kScale}},
      {"soft_damping_scale",
       "Scales each soft object's `relaxation_ms`, and with it the damping.",
       DrawnFrom({0.25, 10}, soft),
       [](TermContext& context) { return SoftMaterial(context, /*is_stiffness=*/false); },
       {Category::kContactSoftness, Change::kScale}},
  };
}

}  // namespace landfall::task

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/model/terrain.h"
#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

// Columns of an array that has a row for each geom, or for each explicit pair.
struct Columns {
  sim::ModelPatch::Field field;
  ptrdiff_t width;
  ptrdiff_t first;
  ptrdiff_t count = 1;

  void Fill(mjModel& model, ptrdiff_t row, double value) const {
    std::fill_n(model.*field + row * width + first, count, value);
  }
};

// MuJoCo gives a contact the larger friction of its two geoms, and the mean of their softness,
// unless one geom has a higher priority. So a draw for only some of the geoms takes effect only if
// those have the highest priority.
void Prioritise(std::span<const int> geoms, mjModel& model) {
  if (std::ssize(geoms) == model.ngeom) return;
  const int highest = *std::max_element(model.geom_priority, model.geom_priority + model.ngeom);
  for (const int geom : geoms) model.geom_priority[geom] = highest + 1;
}

std::vector<int> PairsOf(const mjModel& model, int geom) {
  std::vector<int> pairs;
  for (int pair = 0; pair < model.npair; ++pair) {
    if (model.pair_geom1[pair] == geom || model.pair_geom2[pair] == geom) pairs.push_back(pair);
  }
  return pairs;
}

// A soft box's flex takes the friction and the priority of the geom that stands for it. Its
// softness is that of its material.
void FollowGeom(ptrdiff_t flex, Columns of_geom, sim::World& world) {
  const ptrdiff_t geom = sim::GeomOfFlex(*world.model, static_cast<int>(flex));
  world.model->flex_priority[flex] = world.model->geom_priority[geom];
  world.model->flex_condim[flex] = world.model->geom_condim[geom];
  if (of_geom.field != &mjModel::geom_friction) return;
  world.patch.AddFollower([flex, geom](mjModel& model) {
    mju_copy3(&model.flex_friction[3 * flex], &model.geom_friction[3 * geom]);
  });
}

Randomizer SetContacts(TermContext& context, Columns of_geom, Columns of_pair, double unit = 1) {
  mjModel& nominal = *context.world().model;
  const std::vector<int> geoms = context.Select("geoms", mjOBJ_GEOM);
  Prioritise(geoms, nominal);
  context.world().patch.Add(of_geom.field, of_geom.width * nominal.ngeom);
  context.world().patch.Add(of_pair.field, of_pair.width * nominal.npair);
  for (const sim::SoftObject& object : context.world().soft_objects) {
    if (object.flex >= 0) FollowGeom(object.flex, of_geom, context.world());
  }
  std::vector<std::vector<int>> pairs(geoms.size());
  for (size_t i = 0; i < geoms.size(); ++i) pairs[i] = PairsOf(nominal, geoms[i]);
  return {[=](Draw& draw, sim::MutablePhysics& physics) {
    for (size_t i = 0; i < geoms.size(); ++i) {
      const double value = unit * draw.Next();
      of_geom.Fill(physics.model, geoms[i], value);
      for (const int pair : pairs[i]) of_pair.Fill(physics.model, pair, value);
    }
  }};
}

// A geom has one coefficient each for sliding, spinning and rolling; a pair has two, one and two.
// Spinning and rolling act only in contacts of 4 and 6 dimensions.
auto Friction(ptrdiff_t of_geom, ptrdiff_t of_pair, ptrdiff_t count, int dimensions) {
  return [=](TermContext& context) {
    mjModel& model = *context.world().model;
    const auto widen = [dimensions](int& own) { own = own > 1 ? std::max(own, dimensions) : own; };
    for (const int geom : context.Select("geoms", mjOBJ_GEOM)) {
      widen(model.geom_condim[geom]);
      for (const int pair : PairsOf(model, geom)) widen(model.pair_dim[pair]);
    }
    return SetContacts(context, {&mjModel::geom_friction, 3, of_geom},
                       {&mjModel::pair_friction, 5, of_pair, count});
  };
}

Randomizer CrossFriction(TermContext& context) {
  context.Require(context.model().npair > 0,
                  "needs a <pair> in the model, because only explicit contact pairs have a "
                  "friction for each direction");
  context.world().patch.Add(&mjModel::pair_friction, 5 * context.model().npair);
  return {[](Draw& draw, sim::MutablePhysics& physics) {
    for (ptrdiff_t pair = 0; pair < physics.model.npair; ++pair)
      physics.model.pair_friction[5 * pair + 1] *= draw.Next();
  }};
}

// A negative solref is a stiffness and a damping. This rewrites it as the equivalent time constant
// and damping ratio.
void UseTimeConstant(mjtNum* reference) {
  if (reference[0] > 0) return;
  const double stiffness = std::max(-reference[0], mjMINVAL);
  const double damping = std::max(-reference[1], 0.02 * std::sqrt(stiffness));
  reference[0] = 2 / damping;
  reference[1] = damping / (2 * std::sqrt(stiffness));
}

Randomizer SetSolref(TermContext& context, ptrdiff_t column, double unit) {
  mjModel& model = *context.world().model;
  for (const int geom : context.Select("geoms", mjOBJ_GEOM)) {
    UseTimeConstant(&model.geom_solref[ptrdiff_t{mjNREF} * geom]);
    for (const ptrdiff_t pair : PairsOf(model, geom))
      UseTimeConstant(&model.pair_solref[mjNREF * pair]);
  }
  return SetContacts(context, {&mjModel::geom_solref, mjNREF, column},
                     {&mjModel::pair_solref, mjNREF, column}, unit);
}

Randomizer ContactTime(TermContext& context) {
  const double least_ms = 2000 * context.model().opt.timestep;
  context.Require(context.widest_range.low >= least_ms * (1 - 1e-9),
                  absl::StrCat("the range must not go under two physics steps, ", least_ms,
                               " ms, because MuJoCo does not use a shorter time constant; raise "
                               "the range or lower physics.timestep_ms"));
  return SetSolref(context, 0, 1e-3);
}

Randomizer Impedance(TermContext& context) {
  double& highest = context.world().drawn_impedance;
  highest = std::max(highest, context.widest_range.high);
  return SetContacts(context, {&mjModel::geom_solimp, mjNIMP, 0, 2},
                     {&mjModel::pair_solimp, mjNIMP, 0, 2});
}

// The terrain is compiled at its full height, so its bounding box stays valid.
Randomizer TerrainScale(TermContext& context) {
  const ptrdiff_t field = mj_name2id(&context.model(), mjOBJ_HFIELD, sim::kTerrainName);
  context.Require(field >= 0, "needs `scene.ground: rough`");
  context.world().patch.Add(&mjModel::hfield_size, 4 * context.model().nhfield);
  return {.apply =
              [field](Draw& draw, sim::MutablePhysics& physics) {
                physics.model.hfield_size[4 * field + 2] *= std::max(1e-6, draw.Next());
              },
          .can_be_fitted = false};
}

}  // namespace

Catalog<Randomizer> ContactRandomizers() {
  const std::vector<Parameter> geoms = SelectionParameters(
      "geoms", "'*'",
      "The geoms to change. Unless these are all of the model's geoms, they get the highest "
      "contact priority, so that their values apply in their contacts.");
  return {
      {"friction", "Sets the geoms' coefficient of sliding friction.",
       DrawnFrom({0.001, 10}, geoms), Friction(0, 0, 2, 3), Category::kSlidingFriction},
      {"torsional_friction_m",
       "Sets the geoms' coefficient of torsional friction, in m, which resists spinning about the "
       "contact's normal.",
       DrawnFrom({1e-5, 1}, geoms), Friction(1, 2, 1, 4), Category::kOtherContactFriction},
      {"rolling_friction_m",
       "Sets the geoms' coefficient of rolling friction, in m. This also turns on their torsional "
       "friction.",
       DrawnFrom({1e-5, 1}, geoms), Friction(2, 3, 2, 6), Category::kOtherContactFriction},
      {"cross_friction_scale",
       "Scales the sliding friction of the model's explicit contact pairs (`<pair>`) along their "
       "second tangent. List it after `friction`.",
       DrawnFrom({0.001, 1000}),
       CrossFriction,
       {Category::kOtherContactFriction, Change::kScale}},
      {"contact_time_ms",
       "Sets the time constant in the geoms' `solref`, in ms. A longer time makes contacts softer.",
       DrawnFrom({0.01, 1000}, geoms), ContactTime, Category::kContactSoftness},
      {"contact_damping_ratio",
       "Sets the damping ratio in the geoms' `solref`. Under 1, contacts bounce.",
       DrawnFrom({0.01, 100}, geoms), [](TermContext& context) { return SetSolref(context, 1, 1); },
       Category::kContactSoftness},
      {"contact_impedance",
       "Sets both impedances in the geoms' `solimp`. A lower value lets contacts sink deeper.",
       DrawnFrom({0.01, 0.9999}, geoms), Impedance, Category::kContactSoftness},
      {"terrain_scale",
       "Scales the heights of the terrain of `scene.ground: rough`: its slopes, bumps and steps.",
       DrawnFrom({0, 1}),
       TerrainScale,
       {Category::kGeometry, Change::kScale}},
  };
}

}  // namespace landfall::task

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "task/terms/randomizers.h"
#include "task/terms/scatter.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;
using Matrix3 = std::array<mjtNum, 9>;

std::vector<int> BodiesWithMass(std::vector<int> bodies, TermContext& context) {
  std::erase_if(bodies, [&context](int body) { return context.model().body_mass[body] == 0; });
  context.NoteSelection("bodies", sim::NameSet::Of(context.model(), mjOBJ_BODY), bodies);
  return bodies;
}

Randomizer Mass(TermContext& context, Change change) {
  context.world().patch.AddInertial(context.model());
  std::vector<int> bodies = BodiesOrBase(context);
  if (change == Change::kScale && context.IsEmptyList("bodies")) {
    bodies.resize(context.model().nbody);
    std::iota(bodies.begin(), bodies.end(), 0);
  }
  bodies = BodiesWithMass(std::move(bodies), context);
  for (const int body : bodies) {
    const double mass = context.model().body_mass[body];
    if (change != Change::kOffset || mass + context.widest_range.low > 0) continue;
    context.Reject("range",
                   absl::StrCat("goes down to ", context.widest_range.low,
                                ", which would remove all of the ", mass, " kg of ",
                                Quoted(sim::NameSet::Of(context.model(), mjOBJ_BODY).names()[body]),
                                "; raise its low end"));
  }
  return {[=](Draw& draw, sim::MutablePhysics& physics) {
    for (const ptrdiff_t body : bodies) {
      double& mass = physics.model.body_mass[body];
      // A scale is used as drawn, because multiplying and then dividing by the mass would round it.
      const double factor = change == Change::kScale
                                ? draw.Next()
                                : std::max(0.01, ApplyChange(change, mass, draw.Next()) / mass);
      mass *= factor;
      mju_scl3(&physics.model.body_inertia[3 * body], &physics.model.body_inertia[3 * body],
               factor);
    }
  }};
}

// All three principal moments are scaled together, so that they remain those of a possible body.
Randomizer Inertia(TermContext& context) {
  context.world().patch.AddInertial(context.model());
  return {[bodies = BodiesWithMass(BodiesOrBase(context), context)](Draw& draw,
                                                                    sim::MutablePhysics& physics) {
    for (const ptrdiff_t body : bodies) {
      mjtNum* moments = &physics.model.body_inertia[3 * body];
      mju_scl3(moments, moments, draw.Next());
    }
  }};
}

std::vector<int> BodiesWhoseCentresMove(TermContext& context) {
  mjModel& model = *context.world().model;
  std::vector<int> bodies = BodiesWithMass(BodiesOrBase(context), context);
  for (const int body : bodies) {
    const char* name = mj_id2name(&model, mjOBJ_BODY, body);
    context.Require(model.body_simple[body] == 0,
                    absl::StrCat("MuJoCo has fixed the centre of mass of the body ",
                                 Quoted(name != nullptr ? name : ""),
                                 "; give that body simple=\"false\" in the model"));
  }
  context.world().patch.AddInertialFrames(model);
  // The midphase's bounding boxes lie in the nominal inertial frames, so they would be wrong.
  model.opt.disableflags |= mjDSBL_MIDPHASE;
  return bodies;
}

// The parallel axis theorem, with the reduced mass: I += mu (|r|^2 E - r r^T).
void AddPointMass(double mass, const sim::Vector3& position, ptrdiff_t body, mjModel& model) {
  mjtNum* moments = &model.body_inertia[3 * body];
  mjtNum* centre = &model.body_ipos[3 * body];
  const double share = mass / (mass + model.body_mass[body]);
  sim::Vector3 lever{};
  mju_sub3(lever.data(), position.data(), centre);
  Matrix3 axes{};
  mju_quat2Mat(axes.data(), &model.body_iquat[4 * body]);
  Matrix3 inertia{};
  for (size_t row = 0; row < 3; ++row) {
    for (size_t column = 0; column < 3; ++column) {
      double& entry = inertia[3 * row + column];
      for (size_t k = 0; k < 3; ++k) entry += axes[3 * row + k] * moments[k] * axes[3 * column + k];
      const double diagonal = row == column ? mju_dot3(lever.data(), lever.data()) : 0;
      entry += share * model.body_mass[body] * (diagonal - lever[row] * lever[column]);
    }
  }
  mju_eig3(moments, axes.data(), &model.body_iquat[4 * body], inertia.data());
  mju_addToScl3(centre, lever.data(), share);
  model.body_mass[body] += mass;
}

Randomizer Payload(TermContext& context) {
  const std::array place = {context.Interval("x_m"), context.Interval("y_m"),
                            context.Interval("z_m")};
  return {
      [place, bodies = BodiesWhoseCentresMove(context)](Draw& draw, sim::MutablePhysics& physics) {
        for (const int body : bodies) {
          const double mass = draw.Next();
          sim::Vector3 position{};
          for (size_t i = 0; i < place.size(); ++i)
            position[i] = draw.random().Uniform(place[i].low, place[i].high);
          AddPointMass(mass, position, body, physics.model);
        }
      }};
}

Randomizer CentreOfMass(TermContext& context) {
  return {[bodies = BodiesWhoseCentresMove(context),
           axes = context.Select("axes", {"axis", {"x", "y", "z"}})](Draw& draw,
                                                                     sim::MutablePhysics& physics) {
    for (const ptrdiff_t body : bodies) {
      for (const int axis : axes) physics.model.body_ipos[3 * body + axis] += draw.Next();
    }
  }};
}

Randomizer PositionOffset(TermContext& context) {
  const mjModel& model = context.model();
  const std::vector<int> bodies = context.Select("bodies", mjOBJ_BODY);
  for (const int body : bodies) {
    context.Require(
        body > 0 && model.body_weldid[body] == 0 &&
            model.body_rootid[body] != model.body_rootid[context.robot().base_body],
        absl::StrCat("cannot move ", Quoted(sim::NameSet::Of(model, mjOBJ_BODY).names()[body]),
                     ", which is not an object that is fixed to the world; to move a free body, "
                     "use the event `place`"));
  }
  context.world().patch.Add(&mjModel::body_pos, 3 * model.nbody);
  return {.apply =
              [bodies, axes = context.Select("axes", {"axis", {"x", "y", "z"}})](
                  Draw& draw, sim::MutablePhysics& physics) {
                for (const ptrdiff_t body : bodies) {
                  for (const int axis : axes)
                    physics.model.body_pos[3 * body + axis] += draw.Next();
                }
              },
          .can_be_fitted = false};
}

Randomizer ImuMisalignment(TermContext& context) {
  context.world().misaligns_imu = true;
  return {.apply =
              [](Draw& draw, sim::MutablePhysics& physics) {
                const double angle = draw.Next();
                mju_quatIntegrate(physics.slots.imu_mount(physics.state).data(),
                                  RandomDirection(draw.random()).data(), angle);
              },
          .can_be_fitted = false};
}

}  // namespace

Catalog<Randomizer> BodyRandomizers() {
  const Parameter bodies{"bodies", kNames, "[]",
                         "The bodies to change. An empty list means the robot's base."};
  const auto along = [](const char* name) {
    return Parameter{name,
                     kRange,
                     "0",
                     absl::StrCat("The range of the payload's position along the body's own ",
                                  std::string(1, name[0]), " axis, in m."),
                     {-100, 100}};
  };
  const Parameter each_axis{
      "each", kFlag, "true",
      "Whether each body and each axis gets its own draw. Otherwise they share one."};
  Catalog<Randomizer> catalog;
  AddScaleOffsetAndSet(
      {"mass",
       "_kg",
       "kg",
       "each body's mass (its inertia changes in proportion)",
       {1e-6, 1e5},
       SelectionParameters(
           "bodies", "[]",
           "The bodies to change. An empty list means every body in the model for `mass_scale`, "
           "and the robot's base for `mass_offset_kg` and `mass_kg`."),
       Mass,
       Category::kMass},
      catalog);
  catalog.push_back({"inertia_scale",
                     "Scales each body's inertia about its centre of mass, and keeps its mass.",
                     DrawnFrom({0.01, 100}, SelectionParameters("bodies", "[]", bodies.doc)),
                     Inertia,
                     {Category::kInertia, Change::kScale}});
  catalog.push_back({"payload_kg",
                     "Adds a point mass to each body, in kg. This also moves the body's centre of "
                     "mass and adds to its inertia.",
                     DrawnFrom({0, 1e5}, {bodies, along("x_m"), along("y_m"), along("z_m")}),
                     Payload, Category::kPayload});
  catalog.push_back(
      {"com_offset_m",
       "Moves each body's centre of mass along the body's own axes, in m.",
       DrawnFrom({-10, 10},
                 {bodies,
                  {"axes", kNames, "'*'",
                   "The axes of the body's frame to move along: any of `x`, `y` and `z`."},
                  each_axis}),
       CentreOfMass,
       {Category::kCentreOfMass, Change::kOffset}});
  catalog.push_back({"position_offset_m",
                     "Moves objects that are fixed to the world, in m, together with any objects "
                     "that are fixed to them.",
                     DrawnFrom({-100, 100}, {{"bodies", kNames, "", "The objects to move."},
                                             {"axes", kNames, "'*'",
                                              "The axes to move along, in the frame of the "
                                              "object's parent: any of `x`, `y` and `z`."},
                                             each_axis}),
                     PositionOffset,
                     {Category::kGeometry, Change::kOffset}});
  catalog.push_back(ScatterRandomizer());
  catalog.push_back({"imu_misalignment_rad",
                     "Rotates the IMU on its mount by this angle, in rad, about a random axis.",
                     DrawnFrom({0, 1}), ImuMisalignment, Category::kImuAlignment});
  return catalog;
}

}  // namespace landfall::task

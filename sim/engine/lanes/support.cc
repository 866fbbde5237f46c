#include "sim/engine/lanes/support.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/engine/lanes/plan.h"

namespace landfall::sim::lanes {
namespace {

using Feature = std::optional<std::string>;

// With fewer iterations, MuJoCo's answer is often not the minimum to which lanes converge.
constexpr int kLeastIterations = 10;
// The most by which friction's stiffness may exceed the effective mass. Steps begin to differ from
// MuJoCo's at 1e6, and diverge at 1e7.
constexpr double kStiffestFriction = 2e5;

bool AnyNonZero(const double* values, ptrdiff_t row, ptrdiff_t columns) {
  return std::any_of(values + row * columns, values + (row + 1) * columns,
                     [](double value) { return value != 0; });
}

std::string Example(std::string_view feature, const mjModel& model, mjtObj type, int id) {
  const char* name = mj_id2name(&model, type, id);
  return absl::StrCat(feature, " (", mju_type2Str(type), " ",
                      name == nullptr ? absl::StrCat("number ", id) : Quoted(name), ")");
}

Feature InOptions(const mjModel& model) {
  const mjOption& options = model.opt;
  if (options.integrator == mjINT_IMPLICIT) return "the integrator `implicit`";
  if (options.noslip_iterations > 0) return "the option `noslip_iterations`";
  if (options.iterations < kLeastIterations) {
    return absl::StrCat("fewer than ", kLeastIterations, " solver `iterations` (the model has ",
                        options.iterations, ")");
  }
  if ((options.enableflags & mjENBL_OVERRIDE) != 0) return "the flag `override`";
  if ((options.enableflags & mjENBL_DIAGEXACT) != 0) return "the flag `diagexact`";
  if (options.density <= 0 && options.viscosity <= 0) return std::nullopt;
  if (options.integrator == mjINT_IMPLICITFAST)
    return "fluid forces with the integrator `implicitfast`";
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (model.geom_fluid[ptrdiff_t{mjNFLUID} * geom] > 0)
      return Example("the ellipsoid fluid model", model, mjOBJ_GEOM, geom);
  }
  return std::nullopt;
}

Feature InJoints(const World& world) {
  const mjModel& model = *world.model;
  if (model.nv == 0 || model.nv > kMostDofs)
    return absl::StrCat(model.nv, " degrees of freedom; they take 1 to ", kMostDofs);
  for (int id = 0; id < model.njnt; ++id) {
    const auto example = [&](std::string_view what) {
      return Example(what, model, mjOBJ_JOINT, id);
    };
    const bool is_scalar = model.jnt_type[id] == mjJNT_HINGE || model.jnt_type[id] == mjJNT_SLIDE;
    if (!is_scalar && model.jnt_limited[id]) return example("limits on a ball joint");
    if (!is_scalar && model.jnt_stiffness[id] != 0)
      return example("springs on a ball or free joint");
    if (model.jnt_actuatorid[id] != -1) return example("an actuator's own damping or armature");
    if (AnyNonZero(model.jnt_stiffnesspoly, id, mjNPOLY) ||
        AnyNonZero(model.dof_dampingpoly, model.jnt_dofadr[id], mjNPOLY))
      return example("polynomial springs or dampers");
  }
  return std::nullopt;
}

bool IsSpatial(const mjModel& model, int tendon) {
  return tendon >= 0 && model.wrap_type[model.tendon_adr[tendon]] != mjWRAP_JOINT;
}

Feature InTendons(const mjModel& model) {
  for (int id = 0; id < model.ntendon; ++id) {
    const auto example = [&](std::string_view what) {
      return Example(what, model, mjOBJ_TENDON, id);
    };
    if (model.tendon_armature[id] != 0 || model.tendon_actuatorid[id] != -1)
      return example("a tendon's armature");
    if (AnyNonZero(model.tendon_stiffnesspoly, id, mjNPOLY) ||
        AnyNonZero(model.tendon_dampingpoly, id, mjNPOLY))
      return example("polynomial springs or dampers");
    const bool acts = model.tendon_limited[id] || model.tendon_stiffness[id] != 0 ||
                      model.tendon_damping[id] != 0 || model.tendon_frictionloss[id] != 0;
    if (acts && IsSpatial(model, id)) return example("spatial tendons");
  }
  return std::nullopt;
}

Feature InEqualities(const mjModel& model) {
  for (int id = 0; id < model.neq; ++id) {
    const int type = model.eq_type[id];
    if (!model.eq_active0[id] || type == mjEQ_CONNECT || type == mjEQ_JOINT) continue;
    if (type != mjEQ_TENDON) return Example("weld constraints", model, mjOBJ_EQUALITY, id);
    if (IsSpatial(model, model.eq_obj1id[id]) || IsSpatial(model, model.eq_obj2id[id]))
      return Example("spatial tendons", model, mjOBJ_EQUALITY, id);
  }
  return std::nullopt;
}

bool HasSupportedTransmission(const mjModel& model, ptrdiff_t id) {
  const int target = model.actuator_trnid[2 * id];
  switch (model.actuator_trntype[id]) {
    case mjTRN_JOINT:
    case mjTRN_JOINTINPARENT:
      return model.jnt_type[target] == mjJNT_HINGE || model.jnt_type[target] == mjJNT_SLIDE;
    case mjTRN_TENDON:
      return !IsSpatial(model, target) && !model.tendon_actfrclimited[target];
    case mjTRN_SITE:
      return model.actuator_trnid[2 * id + 1] < 0 && model.actuator_biastype[id] == mjBIAS_NONE;
    default:
      return false;
  }
}

// Servos replace the model's other actuators, which therefore do not matter.
Feature InActuators(const World& world) {
  const mjModel& model = *world.model;
  for (const auto* ids : {&world.robot.roles.driven_actuators, &world.robot.roles.held_actuators}) {
    for (const int id : *ids) {
      const auto example = [&](std::string_view what) {
        return Example(what, model, mjOBJ_ACTUATOR, id);
      };
      if (model.actuator_dyntype[id] != mjDYN_NONE) return example("actuators with a `dyntype`");
      if (model.actuator_gaintype[id] != mjGAIN_FIXED ||
          model.actuator_biastype[id] > mjBIAS_AFFINE)
        return example("this kind of actuator");
      if (!HasSupportedTransmission(model, id)) return example("this kind of transmission");
    }
  }
  return std::nullopt;
}

// Whether the friction of an elliptic cone can be too stiff for float32.
bool IsTooStiff(const World& world, const GeomPair& pair) {
  const mjModel& model = *world.model;
  if (model.opt.cone != mjCONE_ELLIPTIC || pair.dimension == 1) return false;
  const double share = ShareOfFirst(model, pair);
  double impedance = world.drawn_impedance;
  for (const ptrdiff_t end : {0, 1}) {
    impedance = std::max(
        impedance, pair.explicit_pair >= 0
                       ? model.pair_solimp[ptrdiff_t{mjNIMP} * pair.explicit_pair + end]
                       : std::lerp(model.geom_solimp[ptrdiff_t{mjNIMP} * pair.second + end],
                                   model.geom_solimp[ptrdiff_t{mjNIMP} * pair.first + end], share));
  }
  impedance = std::min(impedance, mjMAXIMP);
  return model.opt.impratio * impedance > kStiffestFriction * (1 - impedance);
}

Feature InContacts(const World& world) {
  const mjModel& model = *world.model;
  if (model.flg_surfacevel) return "geoms with a surface velocity";
  if (model.flg_adhesion) return "adhesive contacts";
  const std::vector<GeomPair> pairs = CandidatePairs(model, kMostPairs);
  if (pairs.size() > kMostPairs)
    return absl::StrCat("more than ", kMostPairs, " pairs of geoms that can collide");
  for (const GeomPair& pair : pairs) {
    if (model.geom_type[pair.second] == mjGEOM_SDF)
      return Example("signed distance fields", model, mjOBJ_GEOM, pair.second);
    if (IsTooStiff(world, pair))
      return Example("elliptic cones with so high an `impratio` and impedance", model, mjOBJ_GEOM,
                     pair.second);
    if (pair.explicit_pair >= 0 &&
        AnyNonZero(model.pair_solreffriction, pair.explicit_pair, mjNREF))
      return Example("`solreffriction`", model, mjOBJ_PAIR, pair.explicit_pair);
  }
  return std::nullopt;
}

Feature InTerms(const World& world) {
  if (world.requests.reads_sensors()) return "the quantity `sensor`";
  if (world.requests.reads_wrenches()) return "the quantity `cfrc_ext`";
  const auto varies_by_lane = [](ModelPatch::Field field) {
    return std::ranges::count(ParameterArrays(), field, &ParameterArray::field) > 0;
  };
  if (!std::ranges::all_of(world.patch.Fields(), varies_by_lane))
    return "one of the randomizers, which changes an array that all lanes share";
  return std::nullopt;
}

}  // namespace

std::optional<std::string> UnsupportedFeature(const World& world) {
  const mjModel& model = *world.model;
  if (!world.soft_objects.empty())
    return absl::StrCat("soft objects (", Quoted(world.soft_objects.front().name), ")");
  if (model.nflex > 0) return Example("flexes", model, mjOBJ_FLEX, 0);
  if (model.nhistory > 0) return "actuators or sensors with a history";
  for (const Feature& feature :
       {InOptions(model), InJoints(world), InTendons(model), InEqualities(model),
        InActuators(world), InContacts(world), InTerms(world)}) {
    if (feature) return feature;
  }
  return std::nullopt;
}

}  // namespace landfall::sim::lanes

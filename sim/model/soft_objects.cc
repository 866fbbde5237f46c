#include "sim/model/soft_objects.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "sim/model/geometry.h"

namespace landfall::sim {
namespace {

// With a shorter relaxation time, in physics steps, the springs oscillate from step to step.
constexpr double kLeastRelaxationSteps = 2;
constexpr int kSoftBoxVertices = 27;
// Pressed along z, the lattice is as stiff as this many of its edges side by side.
constexpr double kEdgesInParallel = 3.8;
// The nominal impedance of the edges is at least 1 less this, which leaves room to soften them.
constexpr double kMostCompliance = 0.01;

double RelaxationOf(const proto::SceneObject& object, double timestep_s) {
  return object.has_relaxation_ms() ? object.relaxation_ms() / 1000
                                    : std::max(0.05, 10 * timestep_s);
}

SpecPtr ParseBodies(const std::string& bodies) {
  std::array<char, 512> error{};
  const std::string xml = absl::StrCat("<mujoco><worldbody>", bodies, "</worldbody></mujoco>");
  SpecPtr spec(mj_parseXMLString(xml.c_str(), nullptr, error.data(), error.size()));
  if (spec == nullptr) throw MujocoError(error.data());
  return spec;
}

SpecPtr CableSpec(const proto::SceneObject& object, double mass_kg, double timestep_s) {
  const int segments = object.has_segments() ? object.segments() : 10;
  const double radius = object.size_m(0) / 2;
  const double length = object.size_m(1);
  // A beam bends by moment x length / (E I), and a round one has I = pi r^4 / 4.
  const double stiffness = (object.has_young_modulus_pa() ? object.young_modulus_pa() : 1e7) *
                           std::numbers::pi * std::pow(radius, 4) / 4 / (length / segments);
  SpecPtr spec = ParseBodies(absl::StrFormat(
      R"(<body name="%1$s" simple="false">%2$s
           <composite prefix="%1$s_" type="cable" curve="s" count="%3$d 1 1" size="%4$.17g" initial="none">
             <joint kind="main" stiffness="%5$.17g" damping="%6$.17g"/>
             <geom type="capsule" size="%7$.17g" mass="%8$.17g"/>
           </composite>
         </body>)",
      object.name(), object.has_parent() ? "" : "<freejoint/>", segments + 1, length, stiffness,
      stiffness * RelaxationOf(object, timestep_s), radius, mass_kg / segments));
  for (const auto& [theirs, ours] : {std::pair("_S_first", "_start"), {"_S_last", "_end"}}) {
    mjs_setName(mjs_findElement(spec.get(), mjOBJ_SITE, (object.name() + theirs).c_str()),
                (object.name() + ours).c_str());
  }
  if (object.direction().empty()) return spec;
  // The shortest rotation from the x axis, along which the composite lies.
  std::array<double, 3> way = {object.direction(0), object.direction(1), object.direction(2)};
  mju_normalize3(way.data());
  double* turn = mjs_findBody(spec.get(), object.name().c_str())->quat;
  std::ranges::copy(std::array{1 + way[0], 0.0, -way[2], way[0] < 1e-9 - 1 ? 1 : way[1]}, turn);
  return spec;
}

SpecPtr SoftBoxSpec(const proto::SceneObject& object, double mass_kg, double timestep_s) {
  // The flex collides this far outside its vertices.
  const double radius = 0.02 * std::ranges::min(object.size_m());
  const auto spacing = [&](int axis) { return object.size_m(axis) / 2 - radius; };
  const double edge_n_m = (object.has_young_modulus_pa() ? object.young_modulus_pa() : 5e4) *
                          object.size_m(0) * object.size_m(1) / object.size_m(2) / kEdgesInParallel;
  // A constraint with solref (-k, -b) and the impedance d is a spring of k m / (1 - d), beside a
  // damper of b m / (1 - d). m is a vertex's mass, and b is at most 1 / timestep.
  const double relaxation_s = RelaxationOf(object, timestep_s);
  const double per_mass = edge_n_m / (object.mass_kg() / kSoftBoxVertices);
  const double compliance = std::min(kMostCompliance, 1 / (timestep_s * relaxation_s * per_mass));
  if (compliance < 1 - mjMAXIMP) {
    throw MujocoError(absl::StrFormat(
        "the soft box '%s' is too stiff for its mass; divide young_modulus_pa, relaxation_ms or "
        "physics.timestep_ms by %.0f, or make it a rigid box",
        object.name(), std::ceil((1 - mjMAXIMP) / compliance)));
  }
  const double stiffness = compliance * per_mass;
  SpecPtr spec = ParseBodies(absl::StrFormat(
      R"(<flexcomp name="%1$s" type="grid" dim="3" count="3 3 3" spacing="%2$.17g %3$.17g %4$.17g"
                   radius="%5$.17g" mass="%6$.17g">
           <contact selfcollide="none" internal="false"/>
           <edge equality="true" solref="%7$.17g %8$.17g" solimp="%9$.17g %9$.17g 0.001"/>
         </flexcomp>)",
      object.name(), spacing(0), spacing(1), spacing(2), radius, mass_kg, -stiffness,
      -stiffness * relaxation_s, 1 - compliance));
  mjsBody* middle =
      mjs_findBody(spec.get(), absl::StrCat(object.name(), "_", kSoftBoxVertices / 2).c_str());
  mjsGeom& geom = *mjs_addGeom(middle, nullptr);
  geom.size[0] = radius;
  geom.mass = 0;
  return spec;
}

}  // namespace

absl::Status CheckSoftObject(const proto::SceneObject& object, const proto::Physics& physics,
                             const config::KeyPath& path) {
  if (!object.has_mass_kg()) return (path / "mass_kg").Error("is missing; a soft object needs one");
  if (const double least = kLeastRelaxationSteps * physics.timestep_ms();
      object.has_relaxation_ms() && object.relaxation_ms() < least) {
    return (path / "relaxation_ms")
        .Error(absl::StrCat("is ", object.relaxation_ms(),
                            "; it must be at least two physics steps, ", least, " ms"));
  }
  if (!IsCable(object))
    return object.has_parent() ? (path / "parent").Error("cannot hold a soft box")
                               : absl::OkStatus();
  if (!object.direction().empty() &&
      (object.direction_size() != 3 || mju_norm3(object.direction().data()) < 1e-9))
    return (path / "direction").Error("must be [x, y, z], and not all 0");
  if (const double most = object.size_m(1) / object.size_m(0);
      (object.has_segments() ? object.segments() : 10) >= most) {
    return (path / "segments")
        .Error(absl::StrCat("must be under ", most,
                            ", since each segment must be longer than the cable is thick"));
  }
  if (std::ranges::count(physics.disable(), "eulerdamp") == 0) return absl::OkStatus();
  return config::KeyPath{"physics", "disable"}.Error(
      "must not have eulerdamp, without which a cable's damping diverges");
}

std::vector<mjsGeom*> AddSoftObject(const proto::SceneObject& object, double mass_kg,
                                    double timestep_s, mjsBody& parent, mjSpec& spec) {
  if (IsCable(object) && spec.option.integrator == mjINT_RK4)
    throw MujocoError("a cable's damping diverges with the integrator RK4; use another");
  const SpecPtr own = (IsCable(object) ? CableSpec : SoftBoxSpec)(object, mass_kg, timestep_s);
  // Attached geoms are copies, which only a name finds again.
  std::vector<std::string> names;
  for (mjsElement* geom = mjs_firstElement(own.get(), mjOBJ_GEOM); geom != nullptr;
       geom = mjs_nextElement(own.get(), geom)) {
    names.push_back(absl::StrCat("landfall/", object.name(), "/", names.size()));
    mjs_setName(geom, names.back().c_str());
  }
  mjsFrame& frame = *mjs_addFrame(&parent, nullptr);
  std::ranges::copy(object.position_m(), frame.pos);
  mjs_setDeepCopy(&spec, 1);
  if (mjs_attach(frame.element, own->element, "", "") == nullptr)
    throw MujocoError(mjs_getError(&spec));
  std::vector<mjsGeom*> geoms;
  geoms.reserve(names.size());
  for (const std::string& name : names)
    geoms.push_back(mjs_asGeom(mjs_findElement(&spec, mjOBJ_GEOM, name.c_str())));
  for (const mjsGeom* geom : geoms) mjs_setName(geom->element, "");
  return geoms;
}

void HandSurfaceToFlex(mjsGeom& geom, mjSpec& spec) {
  mjsFlex& flex =
      *mjs_asFlex(mjs_findElement(&spec, mjOBJ_FLEX, mjs_getString(mjs_getName(geom.element))));
  flex.contype = std::exchange(geom.contype, 0);
  flex.conaffinity = std::exchange(geom.conaffinity, 0);
  flex.priority = geom.priority;
  flex.solmix = 1000;
  std::ranges::copy(geom.friction, flex.friction);
  std::ranges::copy(geom.solref, flex.solref);
  std::ranges::copy(geom.rgba, flex.rgba);
  // A contact's stiffness is in proportion to the mass that it moves, and a vertex has little.
  std::ranges::copy(std::array{0.9995, 0.9999, geom.solimp[2]}, flex.solimp);
}

int GeomOfFlex(const mjModel& model, int flex) {
  const char* name = mj_id2name(&model, mjOBJ_FLEX, flex);
  const int geom = name != nullptr ? mj_name2id(&model, mjOBJ_GEOM, name) : -1;
  const int* bodies = &model.flex_vertbodyid[model.flex_vertadr[flex]];
  return geom >= 0 && model.flex_vertnum[flex] == kSoftBoxVertices &&
                 model.geom_bodyid[geom] == bodies[kSoftBoxVertices / 2]
             ? geom
             : -1;
}

void SoftObject::Scale(double stiffness, double relaxation, mjModel& model) const {
  for (const int joint : joints) {
    model.jnt_stiffness[joint] *= stiffness;
    double* damping = &model.dof_damping[model.jnt_dofadr[joint]];
    mju_scl3(damping, damping, stiffness * relaxation);
  }
  if (equality < 0) return;
  // Stiffness comes from the impedance, so that the damping in solref stays within its bound.
  model.eq_solref[ptrdiff_t{mjNREF} * equality] /= relaxation;
  double* impedance = &model.eq_solimp[ptrdiff_t{mjNIMP} * equality];
  impedance[0] = impedance[1] =
      std::clamp(1 - (1 - impedance[0]) / (stiffness * relaxation), mjMINIMP, mjMAXIMP);
}

std::vector<SoftObject> SoftObjectsOf(const proto::Scene& scene, const mjModel& model) {
  std::vector<SoftObject> objects;
  for (const proto::SceneObject& object : scene.objects()) {
    if (!IsSoft(object)) continue;
    SoftObject& soft = objects.emplace_back(object.name());
    if (IsCable(object)) {
      const int first = mj_name2id(&model, mjOBJ_BODY, object.name().c_str());
      for (int joint = 0; joint < model.njnt; ++joint) {
        if (model.jnt_type[joint] == mjJNT_BALL &&
            IsCarriedBy(model, model.jnt_bodyid[joint], first))
          soft.joints.push_back(joint);
      }
      continue;
    }
    soft.flex = mj_name2id(&model, mjOBJ_FLEX, object.name().c_str());
    for (int i = 0; i < model.neq; ++i) {
      if (model.eq_type[i] == mjEQ_FLEX && model.eq_obj1id[i] == soft.flex) soft.equality = i;
    }
  }
  return objects;
}

bool IsOfCable(const proto::Scene& scene, const mjModel& model, int body) {
  return std::ranges::any_of(scene.objects(), [&](const proto::SceneObject& object) {
    return IsCable(object) &&
           IsCarriedBy(model, body, mj_name2id(&model, mjOBJ_BODY, object.name().c_str()));
  });
}

}  // namespace landfall::sim

#include "sim/engine/bullet/differences.h"

#include <mujoco/mjxmacro.h>

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <type_traits>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"
#include "sim/engine/bullet/features.h"
#include "sim/model/geometry.h"

namespace landfall::sim::bullet {
namespace {

class DifferenceList {
 public:
  explicit DifferenceList(const mjModel& model) : model_(model) {}

  // Adds a sentence that names the objects for which `holds` is true, if there are any.
  void Add(std::string_view what, mjtObj type, mjtSize count,
           const std::function<bool(ptrdiff_t)>& holds) {
    constexpr size_t kMostNames = 8;
    std::vector<std::string> names;
    for (int id = 0; id < count; ++id) {
      if (!holds(id)) continue;
      const char* name = type == mjOBJ_DOF ? mj_id2name(&model_, mjOBJ_JOINT, model_.dof_jntid[id])
                                           : mj_id2name(&model_, type, id);
      names.push_back(name != nullptr ? Quoted(name) : absl::StrCat("number ", id));
    }
    if (names.size() > kMostNames) {
      names[kMostNames] = absl::StrCat("and ", names.size() - kMostNames, " more");
      names.resize(kMostNames + 1);
    }
    if (!names.empty())
      sentences.push_back(absl::StrCat(what, ": ", absl::StrJoin(names, ", "), "."));
  }

  std::vector<std::string> sentences = {
      "Contacts, joint limits and joint friction are rigid: solref, solimp and their randomizers "
      "have no effect."};

 private:
  const mjModel& model_;
};

// One of mjModel's arrays, which has a row for each object.
struct Field {
  std::string_view name;
  // The member of mjModel that counts the rows.
  std::string_view counter;
  mjtSize rows;
  std::function<bool(ptrdiff_t row)> is_used;
};

// MuJoCo marks a feature that is off with 0, or with -1 where it would be an index.
template <typename T>
Field FieldOf(std::string_view name, std::string_view counter, const T* values, mjtSize rows,
              mjtSize columns) {
  return {name, counter, rows, [values, columns](ptrdiff_t row) {
            return std::ranges::any_of(std::span(values + row * columns, columns), [](T value) {
              return value != T{} && !(std::is_integral_v<T> && static_cast<double>(value) == -1);
            });
          }};
}

std::vector<Field> FieldsOf(const mjModel& model) {
#undef MJ_M
#define MJ_M(size) model.size
#define X(type, name, rows, columns) FieldOf(#name, #rows, model.name, model.rows, columns),
  return {MJMODEL_POINTERS};
#undef X
}

mjtObj TypeCountedBy(std::string_view counter) {
  constexpr auto kTypes =
      std::to_array<std::pair<std::string_view, mjtObj>>({{"nbody", mjOBJ_BODY},
                                                          {"njnt", mjOBJ_JOINT},
                                                          {"nv", mjOBJ_DOF},
                                                          {"ngeom", mjOBJ_GEOM},
                                                          {"nsite", mjOBJ_SITE},
                                                          {"nmesh", mjOBJ_MESH},
                                                          {"nhfield", mjOBJ_HFIELD},
                                                          {"npair", mjOBJ_PAIR},
                                                          {"neq", mjOBJ_EQUALITY},
                                                          {"ntendon", mjOBJ_TENDON},
                                                          {"nactuator", mjOBJ_ACTUATOR},
                                                          {"nsensor", mjOBJ_SENSOR}});
  for (const auto& [name, type] : kTypes) {
    if (name == counter) return type;
  }
  return mjOBJ_UNKNOWN;
}

bool IsOn(const mjModel& model, ptrdiff_t actuator) {
  const int group = model.actuator_group[actuator];
  return group < 0 || group > 30 || (model.opt.disableactuator & (1 << group)) == 0;
}

void AddUndeclaredFields(const World& world, DifferenceList& list) {
  const mjModel& model = *world.model;
  for (const Field& field : FieldsOf(model)) {
    const mjtObj type = TypeCountedBy(field.counter);
    if (AccountsForField(field.name) || (type == mjOBJ_SENSOR && !world.requests.reads_sensors()))
      continue;
    list.Add(absl::StrCat("MuJoCo's ", field.name, " is not implemented, and these use it"), type,
             field.rows, [&](ptrdiff_t i) {
               return field.is_used(i) && (type != mjOBJ_ACTUATOR || IsOn(model, i));
             });
  }
}

void AddUndeclaredOptions(const mjOption& options, DifferenceList& list) {
  mjOption usual;
  mj_defaultOption(&usual);
  std::vector<std::string> names;
  const auto add = [&names](const char* name, bool is_usual) {
    if (!is_usual && !AccountsForField(name)) names.emplace_back(name);
  };
#define X(type, name, size) add(#name, options.name == usual.name);
#define XVEC(type, name, size) add(#name, std::ranges::equal(options.name, usual.name));
  MJOPTION_FIELDS
#undef XVEC
#undef X
  for (int bit = 0; bit < mjNDISABLE; ++bit) {
    if ((options.disableflags & ~AccountedDisableFlags() & (1 << bit)) != 0)
      names.push_back(absl::AsciiStrToLower(mjDISABLESTRING[bit]) + "=\"disable\"");
  }
  for (int bit = 0; bit < mjNENABLE; ++bit) {
    if ((options.enableflags & ~AccountedEnableFlags() & (1 << bit)) != 0)
      names.push_back(absl::AsciiStrToLower(mjENABLESTRING[bit]) + "=\"enable\"");
  }
  if (!names.empty()) {
    list.sentences.push_back(absl::StrCat(
        "These options of MuJoCo are not implemented: ", absl::StrJoin(names, ", "), "."));
  }
}

}  // namespace

bool Represents(const mjModel& model, ptrdiff_t equality) {
  const mjtNum* values = &model.eq_data[mjNEQDATA * equality];
  const int second = model.eq_obj2id[equality];
  if (model.eq_type[equality] == mjEQ_JOINT)
    return second >= 0 && values[2] == 0 && values[3] == 0 && values[4] == 0;
  return model.eq_type[equality] == mjEQ_CONNECT && model.eq_objtype[equality] == mjOBJ_BODY &&
         model.body_dofnum[model.body_weldid[model.eq_obj1id[equality]]] > 0 &&
         (second == 0 || model.body_dofnum[model.body_weldid[second]] > 0);
}

std::vector<std::string> Differences(const World& world) {
  const mjModel& m = *world.model;
  DifferenceList list(m);
  list.Add("These equality constraints are left out", mjOBJ_EQUALITY, m.neq,
           [&m](ptrdiff_t i) { return m.eq_active0[i] && !Represents(m, i); });
  list.Add("The limits, friction and armature of these tendons are ignored", mjOBJ_TENDON,
           m.ntendon, [&m](ptrdiff_t i) {
             return m.tendon_limited[i] || m.tendon_frictionloss[i] > 0 || m.tendon_armature[i] > 0;
           });
  list.Add("The limits and friction of these ball joints are ignored", mjOBJ_JOINT, m.njnt,
           [&m](ptrdiff_t i) {
             return m.jnt_type[i] == mjJNT_BALL &&
                    (m.jnt_limited[i] || m.dof_frictionloss[m.jnt_dofadr[i]] > 0);
           });
  list.Add("The armature and friction of these free joints are ignored", mjOBJ_JOINT, m.njnt,
           [&m](ptrdiff_t i) {
             return m.jnt_type[i] == mjJNT_FREE && (m.dof_armature[m.jnt_dofadr[i]] > 0 ||
                                                    m.dof_frictionloss[m.jnt_dofadr[i]] > 0);
           });
  list.Add("These flexes are left out", mjOBJ_FLEX, m.nflex,
           [](ptrdiff_t /*flex*/) { return true; });
  list.Add("These geoms, of a type such as a signed distance field, are left out", mjOBJ_GEOM,
           m.ngeom, [&m](ptrdiff_t i) { return m.geom_type[i] > mjGEOM_MESH; });
  list.Add("The margin and gap of these geoms are ignored", mjOBJ_GEOM, m.ngeom, [&m](ptrdiff_t i) {
    return Collides(m, static_cast<int>(i)) && (m.geom_margin[i] > 0 || m.geom_gap[i] > 0);
  });
  list.Add(
      "These contact pairs use their first friction coefficient in every direction, and their "
      "margin is ignored",
      mjOBJ_PAIR, m.npair, [](ptrdiff_t /*pair*/) { return true; });
  list.Add("These adhesion actuators have no effect", mjOBJ_ACTUATOR, m.nactuator,
           [&m](ptrdiff_t i) { return m.actuator_trntype[i] == mjTRN_BODY; });
  list.Add("These actuators' activations take plain Euler steps, with no limits", mjOBJ_ACTUATOR,
           m.nactuator, [&m](ptrdiff_t i) { return m.actuator_actnum[i] > 0; });
  list.Add("The armature of these actuators is ignored", mjOBJ_ACTUATOR, m.nactuator,
           [&m](ptrdiff_t i) { return m.actuator_armature[i] > 0; });
  list.Add("These sensors of forces and accelerations are not updated", mjOBJ_SENSOR, m.nsensor,
           [&](ptrdiff_t i) {
             return world.requests.reads_sensors() && m.sensor_needstage[i] == mjSTAGE_ACC;
           });
  if (world.requests.reads_wrenches())
    list.sentences.emplace_back("cfrc_ext does not include contact forces.");
  if (m.opt.integrator != mjINT_EULER)
    list.sentences.emplace_back(
        "The integrator is semi-implicit Euler, with implicit joint damping.");
  AddUndeclaredFields(world, list);
  AddUndeclaredOptions(m.opt, list);
  return list.sentences;
}

}  // namespace landfall::sim::bullet

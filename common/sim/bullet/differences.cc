#include "common/sim/bullet/differences.h"

#include <algorithm>
#include <functional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"
#include "common/sim/geometry.h"

namespace landfall::sim::bullet {
namespace {

class List {
 public:
  explicit List(const mjModel& model) : model_(model) {}

  // A sentence that names the objects for which `holds`, if there are any.
  void Add(const char* what, mjtObj type, mjtSize count,
           const std::function<bool(ptrdiff_t)>& holds) {
    constexpr size_t kMostNames = 8;
    std::vector<std::string> names;
    for (int id = 0; id < count; ++id) {
      if (!holds(id)) continue;
      const char* name = mj_id2name(&model_, type, id);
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
  List list(m);
  list.Add("These equality constraints are left out", mjOBJ_EQUALITY, m.neq,
           [&m](ptrdiff_t i) { return m.eq_active0[i] && !Represents(m, i); });
  list.Add("These tendons have no limits, friction or armature", mjOBJ_TENDON, m.ntendon,
           [&m](ptrdiff_t i) {
             return m.tendon_limited[i] || m.tendon_frictionloss[i] > 0 || m.tendon_armature[i] > 0;
           });
  list.Add("These ball joints have no limits or friction", mjOBJ_JOINT, m.njnt, [&m](ptrdiff_t i) {
    return m.jnt_type[i] == mjJNT_BALL &&
           (m.jnt_limited[i] || m.dof_frictionloss[m.jnt_dofadr[i]] > 0);
  });
  list.Add(
      "These free joints have no armature or friction", mjOBJ_JOINT, m.njnt, [&m](ptrdiff_t i) {
        return m.jnt_type[i] == mjJNT_FREE &&
               (m.dof_armature[m.jnt_dofadr[i]] > 0 || m.dof_frictionloss[m.jnt_dofadr[i]] > 0);
      });
  list.Add("These flexes are left out", mjOBJ_FLEX, m.nflex,
           [](ptrdiff_t /*flex*/) { return true; });
  list.Add("These signed distance fields are left out", mjOBJ_GEOM, m.ngeom,
           [&m](ptrdiff_t i) { return m.geom_type[i] == mjGEOM_SDF; });
  list.Add("These geoms have no margin or gap", mjOBJ_GEOM, m.ngeom, [&m](ptrdiff_t i) {
    return Collides(m, static_cast<int>(i)) && (m.geom_margin[i] > 0 || m.geom_gap[i] > 0);
  });
  list.Add("These pairs have their first friction in every direction, and no margin", mjOBJ_PAIR,
           m.npair, [](ptrdiff_t /*pair*/) { return true; });
  list.Add("These actuators do not adhere", mjOBJ_ACTUATOR, m.nactuator,
           [&m](ptrdiff_t i) { return m.actuator_trntype[i] == mjTRN_BODY; });
  list.Add("These actuators' activations take plain Euler steps, with no limits", mjOBJ_ACTUATOR,
           m.nactuator, [&m](ptrdiff_t i) { return m.actuator_actnum[i] > 0; });
  list.Add("These actuators add no armature", mjOBJ_ACTUATOR, m.nactuator,
           [&m](ptrdiff_t i) { return m.actuator_armature[i] > 0; });
  list.Add("These sensors of forces and accelerations are not updated", mjOBJ_SENSOR, m.nsensor,
           [&](ptrdiff_t i) {
             return world.gauges.reads_sensors() && m.sensor_needstage[i] == mjSTAGE_ACC;
           });
  if (world.gauges.reads_wrenches()) list.sentences.emplace_back("cfrc_ext leaves out contacts.");
  if (m.opt.integrator != mjINT_EULER)
    list.sentences.emplace_back(
        "The integrator is semi-implicit Euler, with implicit joint damping.");
  return list.sentences;
}

}  // namespace landfall::sim::bullet

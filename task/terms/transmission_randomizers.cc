// Play between a motor and its link is a second joint on the same axis, as MuJoCo's manual advises.
// The driven joint is then the rotor, with its armature and the encoder.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "task/term_context.h"
#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

void AddPlayJoint(const std::string& driven_name, bool limited, double timestep_s, mjSpec& spec) {
  mjsElement* element = mjs_findElement(&spec, mjOBJ_JOINT, driven_name.c_str());
  const mjsJoint& driven = *mjs_asJoint(element);
  mjsJoint& play = *mjs_addJoint(mjs_getParent(element), nullptr);
  // Start from MuJoCo's plain joint, so that the model's <default> classes do not apply.
  mjsJoint plain;
  mjs_defaultJoint(&plain);
  plain.element = play.element;
  plain.userdata = play.userdata;
  plain.info = play.info;
  play = plain;
  mjs_setName(play.element, absl::StrCat(sim::kPlayPrefix, driven_name).c_str());
  play.type = driven.type;
  std::ranges::copy(driven.pos, play.pos);
  std::ranges::copy(driven.axis, play.axis);
  play.limited = limited ? mjLIMITED_TRUE : mjLIMITED_FALSE;
  play.range[0] = -1;
  play.range[1] = 1;
  // As hard a stop as the timestep allows.
  play.solref_limit[0] = 2 * timestep_s;
  play.solimp_limit[0] = play.solimp_limit[1] = 0.999;
}

// Returns the ids of the selected joints' play joints. On the first pass the model has none, so
// this requests the edits that add them, and the ids are -1.
std::vector<ptrdiff_t> PlayJoints(TermContext& context, bool limited) {
  const mjModel& model = context.model();
  const sim::Robot& robot = context.robot();
  std::vector<ptrdiff_t> ids;
  for (const int index : context.Select("joints", robot.JointNames())) {
    const std::string name = robot.joints[index].name;
    std::vector<int>& taken = context.world().joints_with_play;
    context.Require(
        std::ranges::count(taken, index) == 0,
        absl::StrCat("names ", Quoted(name), ", which has backlash or a cable already"));
    taken.push_back(index);
    ids.push_back(mj_name2id(&model, mjOBJ_JOINT, absl::StrCat(sim::kPlayPrefix, name).c_str()));
    if (ids.back() >= 0) continue;
    context.Require(model.dof_armature[robot.velocity_indices[index]] > 0,
                    absl::StrCat("needs the rotor's inertia; set robot.armature_kg_m2 above 0 for ",
                                 Quoted(name)));
    context.Require(model.body_jntnum[model.jnt_bodyid[robot.joint_ids[index]]] == 1,
                    absl::StrCat("needs ", Quoted(name), " to be the only joint of its body"));
    context.world().edits.emplace_back(
        [name, limited, timestep_s = model.opt.timestep](mjSpec& spec) {
          AddPlayJoint(name, limited, timestep_s, spec);
        });
  }
  return ids;
}

Randomizer Backlash(TermContext& context) {
  context.world().patch.Add(&mjModel::jnt_range, 2 * context.model().njnt);
  return {
      [joints = PlayJoints(context, /*limited=*/true)](Draw& draw, sim::MutablePhysics& physics) {
        for (const ptrdiff_t joint : joints) {
          const double half = draw.Next() / 2;
          physics.model.jnt_range[2 * joint] = -half;
          physics.model.jnt_range[2 * joint + 1] = half;
        }
      }};
}

Randomizer Cable(TermContext& context) {
  context.world().patch.Add(&mjModel::jnt_stiffness, context.model().njnt);
  context.world().patch.Add(&mjModel::dof_damping, context.model().nv);
  return {
      [joints = PlayJoints(context, /*limited=*/false),
       damping_s = context.Number("damping_ms") / 1000](Draw& draw, sim::MutablePhysics& physics) {
        for (const ptrdiff_t joint : joints) {
          const double stiffness = draw.Next();
          physics.model.jnt_stiffness[joint] = stiffness;
          physics.model.dof_damping[physics.model.jnt_dofadr[joint]] = stiffness * damping_s;
        }
      }};
}

}  // namespace

Catalog<Randomizer> TransmissionRandomizers() {
  const std::vector<Parameter> joints =
      SelectionParameters("joints", "'*'", "The driven or held joints to change.");
  std::vector<Parameter> cable = joints;
  cable.push_back({"damping_ms",
                   Parameter::Kind::kNumber,
                   "2",
                   "The spring's damping divided by its stiffness, in ms.",
                   {0, 1e4}});
  return {
      {"backlash_rad", "The total width of the free play between each motor and its link, in rad.",
       DrawnFrom({0, 1}, joints), Backlash, Category::kTransmissionPlay},
      {"cable_stiffness_nm_rad",
       "The stiffness, in N m/rad, of a spring between each motor and its link, such as a cable, a "
       "belt or a soft gear.",
       DrawnFrom({1e-3, 1e9}, cable), Cable, Category::kTransmissionPlay},
  };
}

}  // namespace landfall::task

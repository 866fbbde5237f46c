#include "sim/engine/lanes/plan.h"

#include <algorithm>
#include <map>
#include <set>

namespace landfall::sim::lanes {
namespace {

template <size_t kSize>
std::array<float, kSize> ToFloats(const double* values) {
  std::array<float, kSize> floats{};
  mju_n2f(floats.data(), values, kSize);
  return floats;
}

void AddJoint(const mjModel& model, ptrdiff_t id, Plan::Body& body) {
  Plan::Joint joint{.type = static_cast<mjtJoint>(model.jnt_type[id]),
                    .dof = model.jnt_dofadr[id],
                    .position = model.jnt_qposadr[id]};
  if (joint.type == mjJNT_FREE) {
    for (int i = 0; i < 3; ++i) {
      body.joints.push_back(
          {.dof = joint.dof++, .position = joint.position++, .moves_origin = true});
      body.joints.back().axis[i] = 1;
    }
    joint.type = mjJNT_BALL;
    body.quaternion = {1, 0, 0, 0};
  } else {
    joint.axis = ToFloats<3>(&model.jnt_axis[3 * id]);
    joint.anchor = ToFloats<3>(&model.jnt_pos[3 * id]);
    joint.has_anchor = joint.anchor != std::array<float, 3>{};
    joint.reference = static_cast<float>(model.qpos0[joint.position]);
    joint.moves_origin = body.is_root && joint.type == mjJNT_SLIDE &&
                         (body.joints.empty() || body.joints.back().moves_origin);
  }
  body.joints.push_back(joint);
}

Plan::Tree TreeWithRoot(const Plan& plan, const Plan::Body& root) {
  const mjModel& model = plan.model;
  Plan::Tree tree{root.id, model.jnt_type[model.body_jntadr[root.id]] == mjJNT_FREE};
  tree.is_one_free_body = tree.is_free && model.tree_dofnum[model.body_treeid[root.id]] == 6 &&
                          model.body_subtreemass[root.id] == model.body_mass[root.id];
  for (const Plan::Joint& joint : root.joints) {
    if (!joint.moves_origin) break;
    tree.slides.push_back({joint.position, {}, tree.is_free ? 0 : model.qpos0[joint.position]});
    Vector3& axis = tree.slides.back().axis;
    std::ranges::copy(joint.axis, axis.begin());
    if (!tree.is_free)
      mju_copy3(axis.data(), &plan.rest->xaxis[ptrdiff_t{3} * model.dof_jntid[joint.dof]]);
  }
  return tree;
}

void AddBodies(Plan& plan) {
  const mjModel& model = plan.model;
  for (int id = 1; id < model.nbody; ++id) {
    if (!plan.Moves(id)) continue;
    Plan::Body body{.id = id, .parent = model.body_parentid[id]};
    body.is_root = !plan.Moves(body.parent);
    const double* own = &model.body_quat[ptrdiff_t{4} * id];
    std::array<double, 4> in_world{};
    mju_mulQuat(in_world.data(), &plan.rest->xquat[ptrdiff_t{4} * body.parent], own);
    body.quaternion = ToFloats<4>(body.is_root ? in_world.data() : own);
    for (int i = 0; i < model.body_jntnum[id]; ++i)
      AddJoint(model, model.body_jntadr[id] + i, body);
    body.is_turned = body.quaternion != std::array<float, 4>{1, 0, 0, 0};
    if (body.is_root) plan.trees.push_back(TreeWithRoot(plan, body));
    plan.bodies.push_back(std::move(body));
  }
  const Robot& robot = plan.world.robot;
  plan.anchor_tree = robot.joints.empty() ? std::max(0, model.body_treeid[robot.base_body])
                                          : model.dof_treeid[robot.velocity_indices[0]];
}

int LastDofOf(const mjModel& model, int body) {
  if (model.body_treeid[body] < 0) return -1;
  const int weld = model.body_weldid[body];
  return model.body_dofadr[weld] + model.body_dofnum[weld] - 1;
}

// With `includes_shared`, the path also has the dofs that carry both bodies.
Plan::Path PathBetween(const mjModel& model, int first_body, int second_body,
                       bool includes_shared) {
  using enum Plan::Path::Side;
  Plan::Path path;
  int first = LastDofOf(model, first_body);
  int second = LastDofOf(model, second_body);
  while (first != second || (includes_shared && first >= 0)) {
    const int dof = std::max(first, second);
    path.dofs.push_back(dof);
    path.sides.push_back(first == second ? kBoth : (dof == first ? kFirst : kSecond));
    if (first == dof) first = model.dof_parentid[dof];
    if (second == dof) second = model.dof_parentid[dof];
  }
  std::ranges::reverse(path.dofs);
  std::ranges::reverse(path.sides);
  path.branches =
      std::ranges::count(path.sides, kFirst) > 0 && std::ranges::count(path.sides, kSecond) > 0;
  return path;
}

Plan::JointSum SumOf(const mjModel& model, mjtObj type, int id, double scale = 1) {
  std::map<int, double> weights_by_joint;
  if (id >= 0 && type == mjOBJ_JOINT) weights_by_joint[id] = 1;
  for (int i = 0; id >= 0 && type == mjOBJ_TENDON && i < model.tendon_num[id]; ++i) {
    const int wrap = model.tendon_adr[id] + i;
    weights_by_joint[model.wrap_objid[wrap]] += model.wrap_prm[wrap];
  }
  Plan::JointSum sum;
  for (const auto& [joint, weight] : weights_by_joint) {
    sum.dofs.push_back(model.jnt_dofadr[joint]);
    sum.positions.push_back(model.jnt_qposadr[joint]);
    sum.weights.push_back(static_cast<float>(scale * weight));
  }
  return sum;
}

Plan::Coupling CouplingOf(const Plan& plan, int id) {
  const mjModel& model = plan.model;
  const bool is_joint = model.eq_type[id] == mjEQ_JOINT;
  Plan::Coupling coupling{.id = id};
  std::set<int> dofs;
  for (const int side : {0, 1}) {
    const int object = (side == 0 ? model.eq_obj1id : model.eq_obj2id)[id];
    if (object < 0) continue;
    coupling.sides[side] = SumOf(model, is_joint ? mjOBJ_JOINT : mjOBJ_TENDON, object);
    coupling.references[side] = static_cast<float>(is_joint ? model.qpos0[model.jnt_qposadr[object]]
                                                            : model.tendon_length0[object]);
    coupling.weight_rows.push_back(
        is_joint ? plan.layout.Parameter(&mjModel::dof_invweight0) + model.jnt_dofadr[object]
                 : plan.layout.Parameter(&mjModel::tendon_invweight0) + object);
    dofs.insert(coupling.sides[side].dofs.begin(), coupling.sides[side].dofs.end());
  }
  coupling.dofs.assign(dofs.begin(), dofs.end());
  return coupling;
}

Plan::Connection ConnectionOf(const mjModel& model, int id) {
  std::array<int, 2> bodies = {model.eq_obj1id[id], model.eq_obj2id[id]};
  for (int& body : bodies)
    body = model.eq_objtype[id] == mjOBJ_SITE ? model.site_bodyid[body] : body;
  // The two anchors need not coincide, so even a joint that carries both changes their difference.
  return {id, bodies, PathBetween(model, bodies[0], bodies[1], /*includes_shared=*/true)};
}

void AddTendonsAndEqualities(Plan& plan) {
  const mjModel& model = plan.model;
  for (int id = 0; id < model.ntendon; ++id) {
    if (model.wrap_type[model.tendon_adr[id]] == mjWRAP_JOINT)
      plan.tendons.push_back({id, SumOf(model, mjOBJ_TENDON, id)});
  }
  for (int id = 0; id < model.neq && !plan.Disables(mjDSBL_CONSTRAINT | mjDSBL_EQUALITY); ++id) {
    if (!model.eq_active0[id]) continue;
    if (model.eq_type[id] == mjEQ_CONNECT) {
      plan.connections.push_back(ConnectionOf(model, id));
    } else {
      plan.couplings.push_back(CouplingOf(plan, id));
    }
  }
}

void AddActuators(Plan& plan) {
  const mjModel& model = plan.model;
  const Robot& robot = plan.world.robot;
  if (plan.Disables(mjDSBL_ACTUATION)) return;
  int effort = robot.joint_count();
  for (const auto* ids : {&robot.roles.driven_actuators, &robot.roles.held_actuators}) {
    for (const int id : *ids) {
      Plan::Actuator& actuator = plan.actuators.emplace_back(id, effort++);
      const int type = model.actuator_trntype[id];
      const int target = model.actuator_trnid[ptrdiff_t{2} * id];
      if (type == mjTRN_SITE) {
        actuator.site = target;
        actuator.site_dofs =
            PathBetween(model, 0, model.site_bodyid[target], /*includes_shared=*/false).dofs;
      } else {
        actuator.length = SumOf(model, type == mjTRN_TENDON ? mjOBJ_TENDON : mjOBJ_JOINT, target,
                                model.actuator_gear[ptrdiff_t{6} * model.actuator_outadr[id]]);
      }
    }
  }
}

void SortJoints(Plan& plan) {
  const mjModel& model = plan.model;
  const auto is_drawn = [&plan](ModelPatch::Field field) {
    return plan.world.patch.EndOf(field).has_value();
  };
  std::set<int> summed;
  for (const Plan::Tendon& tendon : plan.tendons)
    summed.insert(tendon.length.dofs.begin(), tendon.length.dofs.end());
  for (const Plan::Coupling& coupling : plan.couplings)
    summed.insert(coupling.dofs.begin(), coupling.dofs.end());
  for (const Plan::Actuator& actuator : plan.actuators)
    summed.insert(actuator.length.dofs.begin(), actuator.length.dofs.end());
  for (int id = 0; id < model.njnt; ++id) {
    const bool is_hinge = model.jnt_type[id] == mjJNT_HINGE;
    if (!is_hinge && model.jnt_type[id] != mjJNT_SLIDE) continue;
    const bool is_sprung = model.jnt_stiffness[id] != 0 || is_drawn(&mjModel::jnt_stiffness);
    if (is_sprung && !plan.Disables(mjDSBL_SPRING)) plan.sprung_joints.push_back(id);
    if (model.jnt_limited[id] && !plan.Disables(mjDSBL_CONSTRAINT | mjDSBL_LIMIT))
      plan.limited_joints.push_back(id);
    if (is_hinge && !is_sprung && !model.jnt_limited[id] && !summed.contains(model.jnt_dofadr[id]))
      plan.turning_positions.push_back(model.jnt_qposadr[id]);
  }
  for (int dof = 0; dof < model.nv && !plan.Disables(mjDSBL_CONSTRAINT | mjDSBL_FRICTIONLOSS);
       ++dof) {
    if (model.dof_frictionloss[dof] != 0 || is_drawn(&mjModel::dof_frictionloss))
      plan.rubbing_dofs.push_back(dof);
  }
}

int ContactLimitOf(const mjModel& model, const GeomPair& pair) {
  // MuJoCo's count for two boxes is 8, but rounding can leave more corners on their overlap.
  if (model.geom_type[pair.first] == mjGEOM_BOX && model.geom_type[pair.second] == mjGEOM_BOX)
    return 12;
  return mj_maxContact(&model, pair.first, pair.second, pair.reach_m > 0 ? 1 : 0);
}

void AddPairs(Plan& plan) {
  const mjModel& model = plan.model;
  const Robot& robot = plan.world.robot;
  std::set<int> geoms;
  for (const GeomPair& found : CandidatePairs(model, kMostPairs)) {
    Plan::Pair& pair = plan.pairs.emplace_back(found);
    const int a = pair.first;
    const int b = pair.second;
    pair.path =
        PathBetween(model, model.geom_bodyid[a], model.geom_bodyid[b], /*includes_shared=*/false);
    pair.most_contacts = ContactLimitOf(model, pair);
    const bool prefers_first =
        !plan.Moves(model.geom_bodyid[b]) ||
        (plan.Moves(model.geom_bodyid[a]) && model.geom_rbound[a] < model.geom_rbound[b]);
    pair.moving_geom = prefers_first ? a : b;
    pair.tree = plan.TreeOf(model.geom_bodyid[pair.moving_geom]);
    pair.involves_robot = robot.owns_geom[a] || robot.owns_geom[b];
    pair.is_robots_contact = robot.owns_geom[a] != robot.owns_geom[b];
    pair.has_foot = robot.is_foot_geom[a] || robot.is_foot_geom[b];
    pair.requests = plan.world.requests.ContactsBetween(a, b);
    geoms.insert({a, b});
  }
  for (const Foot& foot : robot.feet)
    plan.foot_geoms.insert(plan.foot_geoms.end(), foot.geoms.begin(), foot.geoms.end());
  geoms.insert(plan.foot_geoms.begin(), plan.foot_geoms.end());
  const ModelPatch& patch = plan.world.patch;
  plan.moves_scenery = patch.EndOf(&mjModel::body_pos) || patch.EndOf(&mjModel::geom_pos) ||
                       patch.EndOf(&mjModel::geom_size);
  // The ground has every solid that is fixed, whether or not it is in a pair.
  for (int geom = 0; plan.moves_scenery && geom < model.ngeom; ++geom) {
    if (!plan.Moves(model.geom_bodyid[geom])) geoms.insert(geom);
  }
  for (const int geom : geoms)
    (plan.Moves(model.geom_bodyid[geom]) ? plan.moving_geoms : plan.fixed_geoms).push_back(geom);
}

void AddSurfaces(Plan& plan) {
  const mjModel& model = plan.model;
  for (int field = 0; field < model.nhfield; ++field) plan.height_bounds.emplace_back(model, field);
  std::vector<int> geoms = plan.foot_geoms;
  for (const Plan::Pair& pair : plan.pairs) {
    if (model.geom_type[pair.first] == mjGEOM_PLANE) geoms.push_back(pair.second);
  }
  plan.hulls.resize(model.nmesh);
  for (const int geom : geoms) {
    const int mesh = model.geom_dataid[geom];
    if (model.geom_type[geom] == mjGEOM_MESH && plan.hulls[mesh].vertices.empty())
      plan.hulls[mesh] = Hull(model, mesh);
  }
}

void AddFrames(Plan& plan) {
  const World& world = plan.world;
  std::vector<Frame>& lagging = plan.lagging_frames = world.requests.touch().Frames();
  if (!world.robot.floats()) lagging.push_back({mjOBJ_XBODY, world.robot.base_body});
  if (world.robot.imu.is_jointed) lagging.push_back(world.robot.imu.frame);
  for (const auto& [array, index] : world.requests.engine_values()) {
    if (array == &mjData::xpos && index % 3 == 0) lagging.push_back({mjOBJ_XBODY, index / 3});
  }
  std::set<int> bodies;
  for (const Frame& frame : lagging) bodies.insert(frame.Body(plan.model));
  for (const Frame& frame : world.requests.frames()) bodies.insert(frame.Body(plan.model));
  for (const Plan::Connection& connection : plan.connections)
    bodies.insert(connection.bodies.begin(), connection.bodies.end());
  std::ranges::copy_if(bodies, std::back_inserter(plan.fixed_bodies),
                       [&plan](int body) { return !plan.Moves(body); });
}

void AddRows(Plan& plan) {
  const mjModel& model = plan.model;
  TableLayout& layout = plan.layout;
  layout.position = layout.Add(model.nq);
  layout.velocity = layout.Add(model.nv);
  layout.acceleration = layout.Add(model.nv);
  layout.moved = layout.Add(model.nv);
  layout.tree_origin = layout.Add(3 * model.ntree);
  layout.body_position = layout.Add(3 * model.nbody);
  layout.geom_centre = layout.Add(3 * model.ngeom);
  layout.efforts = layout.Add(std::ssize(plan.world.robot.Outputs()));
  layout.added_friction = layout.Add(model.nv);
  layout.forces = layout.Add(3 * model.nbody);
  layout.wind = layout.Add(3);
  layout.gravity_torques = layout.Add(model.nv);
  layout.feet = layout.Add(TableLayout::kFootRows * std::ssize(plan.foot_geoms));
  layout.lagging_frames = layout.Add(TableLayout::kFrameRows * std::ssize(plan.lagging_frames));
  layout.current_frames =
      layout.Add(TableLayout::kFrameRows * std::ssize(plan.world.requests.frames()));
  layout.contact_peaks = layout.Add(3);
  layout.contact_forces = layout.Add(plan.world.requests.contact_count());
}

}  // namespace

Plan::Plan(const World& compiled)
    : world(compiled), model(*world.model), rest(mj_makeData(&model)) {
  mj_kinematics(&model, rest.get());
  for (const auto& [field, rows, columns] : ParameterArrays())
    layout.parameters.push_back(layout.Add(model.*rows * columns));
  AddBodies(*this);
  AddTendonsAndEqualities(*this);
  AddActuators(*this);
  SortJoints(*this);
  AddPairs(*this);
  AddSurfaces(*this);
  AddFrames(*this);
  AddRows(*this);
}

size_t Plan::MostContacts() const {
  size_t count = 0;
  for (const Pair& pair : pairs) count += pair.most_contacts;
  return count;
}

}  // namespace landfall::sim::lanes

// The equations of motion without constraints: the mass matrix, and the forces on the joints.
#if defined(LANDFALL_LANES_DYNAMICS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_DYNAMICS_INL_H
#undef LANDFALL_LANES_DYNAMICS_INL_H
#else
#define LANDFALL_LANES_DYNAMICS_INL_H
#endif

#include <ranges>

#include "sim/engine/lanes/simd/fluid-inl.h"
#include "sim/engine/lanes/simd/kinematics-inl.h"
#include "sim/engine/lanes/simd/tree_matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

class Dynamics {
 public:
  Dynamics(const Plan& plan, const Table& table, const Kinematics& kinematics)
      : plan_(plan),
        model_(plan.model),
        table_(table),
        kinematics_(kinematics),
        masses_(table.Parameter(&mjModel::body_mass)),
        centres_(table.Parameter(&mjModel::body_ipos)),
        moments_(table.Parameter(&mjModel::body_inertia)),
        armatures_(table.Parameter(&mjModel::dof_armature)),
        dampings_(table.Parameter(&mjModel::dof_damping)),
        stiffnesses_(table.Parameter(&mjModel::jnt_stiffness)),
        spring_positions_(table.Parameter(&mjModel::qpos_spring)),
        principal_turns_(table.Parameter(&mjModel::body_iquat)),
        has_passive_forces_(!plan.Disables(mjDSBL_SPRING) || !plan.Disables(mjDSBL_DAMPER)),
        has_fluid_(has_passive_forces_ && (model_.opt.density > 0 || model_.opt.viscosity > 0)),
        lifts_(has_passive_forces_ && model_.flg_gravcomp),
        mass_matrix_({model_.dof_parentid, static_cast<size_t>(model_.nv)}, /*can_grow=*/false),
        subtrees_(model_.nbody),
        lifts_by_body_(model_.nbody),
        forces_(model_.nv),
        actuator_forces_(model_.nv),
        actuator_dampings_(plan.actuators.size()) {
    if (!plan.Disables(mjDSBL_GRAVITY)) mju_copy3(gravity_.data(), model_.opt.gravity);
  }

  [[nodiscard]] const TreeMatrix& mass_matrix() const { return mass_matrix_; }
  // MuJoCo's qfrc_smooth.
  [[nodiscard]] const Real* forces() const { return forces_.data(); }
  // The inertia of a body with all that it carries.
  [[nodiscard]] const Inertia& InertiaBelow(int body) const { return subtrees_[body].inertia; }
  // By planned actuator: how fast its force falls with its velocity.
  [[nodiscard]] const Real* actuator_dampings() const { return actuator_dampings_.data(); }

  void Update() {
    for (const Plan::Body& body : plan_.bodies) WeighBody(body.id);
    for (const Plan::Body& body : std::views::reverse(plan_.bodies)) SumSubtree(body);
    AddJointForces();
    AddTendonForces();
    if (lifts_) CompensateGravity();
    if (!plan_.actuators.empty()) AddActuatorForces();
  }

 private:
  struct Subtree {
    Inertia inertia;
    // The force that it takes from its parent if no joint accelerates.
    Spatial bias;
  };

  HWY_INLINE void WeighBody(ptrdiff_t id) {
    const Kinematics::Body& body = kinematics_.body(static_cast<int>(id));
    const Vec3 centre = kinematics_.PointOn(static_cast<int>(id), Load3(centres_ + 3 * id));
    const Axes principal = AxesOf(body.quaternion * Load4(principal_turns_ + 4 * id));
    const Vec3 moments = Load3(moments_ + 3 * id);
    const Inertia inertia = InertiaOf(masses_[id], centre, principal, moments);
    const Vec3 gravity = Broadcast3(gravity_.data());
    Spatial bias =
        CrossForceAdd(body.velocity, inertia * body.velocity,
                      inertia * Spatial{body.drift.angular, body.drift.linear - gravity});
    if (plan_.world.is_disturbed)
      bias = bias + ForceAt(centre, -Load3(table_.At(plan_.layout.forces + 3 * id)));
    if (has_fluid_) {
      const Vec3 airspeed = VelocityAt(body.velocity, centre) - Load3(table_.At(plan_.layout.wind));
      const Spatial drag =
          FluidForce(model_.opt, masses_[id], moments,
                     {ToLocal(principal, body.velocity.angular), ToLocal(principal, airspeed)});
      bias =
          bias + ForceAt(centre, principal * -drag.linear) + Spatial{principal * -drag.angular, {}};
    }
    if (lifts_) {
      // See CompensateNominalMasses.
      const Real mass = plan_.world.robot.compensates_gravity && model_.body_mass[id] > 0
                            ? static_cast<float>(model_.body_mass[id])
                            : masses_[id];
      lifts_by_body_[id] =
          ForceAt(centre, gravity * (mass * static_cast<float>(-model_.body_gravcomp[id])));
    }
    subtrees_[id] = {inertia, bias};
  }

  // One step of the backward passes of the composite-rigid-body and the Newton-Euler algorithms.
  HWY_INLINE void SumSubtree(const Plan::Body& body) {
    const Subtree subtree = subtrees_[body.id];
    const Spatial* motions = kinematics_.motions();
    const int first = model_.body_dofadr[body.id];
    for (int dof = first, end = first + model_.body_dofnum[body.id]; dof < end; ++dof) {
      forces_[dof] = -Dot(motions[dof], subtree.bias);
      const Spatial momentum = subtree.inertia * motions[dof];
      Real* row = mass_matrix_.Row(dof);
      const int* columns = mass_matrix_.ColumnsOf(dof);
      const int depth = mass_matrix_.depths()[dof];
      for (int k = 0; k <= depth; ++k) row[k] = Dot(motions[columns[k]], momentum);
      row[depth] += armatures_[dof];
    }
    if (body.is_root) return;
    Subtree& parent = subtrees_[body.parent];
    parent = {parent.inertia + subtree.inertia, parent.bias + subtree.bias};
  }

  void AddJointForces() {
    const Real* efforts = table_.At(plan_.layout.efforts);
    for (const int dof : plan_.world.robot.velocity_indices) forces_[dof] += *efforts++;
    const Real* speeds = table_.At(plan_.layout.velocity);
    for (int dof = 0, end = plan_.Disables(mjDSBL_DAMPER) ? 0 : static_cast<int>(model_.nv);
         dof < end; ++dof)
      forces_[dof] = NegMulAdd(dampings_[dof], speeds[dof], forces_[dof]);
    const Real* positions = table_.At(plan_.layout.position);
    for (const int joint : plan_.sprung_joints) {
      const int at = model_.jnt_qposadr[joint];
      Real& force = forces_[model_.jnt_dofadr[joint]];
      force = MulAdd(stiffnesses_[joint], spring_positions_[at] - positions[at], force);
    }
  }

  static void Spread(const Plan::JointSum& sum, Real force, Real* forces) {
    for (size_t i = 0; i < sum.dofs.size(); ++i)
      forces[sum.dofs[i]] = MulAdd(sum.weights[i], force, forces[sum.dofs[i]]);
  }

  void AddTendonForces() {
    for (const auto& [id, length] : plan_.tendons) {
      const auto stiffness =
          static_cast<float>(plan_.Disables(mjDSBL_SPRING) ? 0 : model_.tendon_stiffness[id]);
      const auto damping =
          static_cast<float>(plan_.Disables(mjDSBL_DAMPER) ? 0 : model_.tendon_damping[id]);
      const double* slack = &model_.tendon_lengthspring[ptrdiff_t{2} * id];
      const Real value = table_.ValueOf(length);
      const Real stretch =
          value - Clamp(value, static_cast<float>(slack[0]), static_cast<float>(slack[1]));
      Spread(length, NegMulAdd(damping, table_.RateOf(length), -stiffness * stretch),
             forces_.data());
    }
  }

  void CompensateGravity() {
    Real* torques = table_.At(plan_.layout.gravity_torques);
    for (const Plan::Body& body : std::views::reverse(plan_.bodies)) {
      const Spatial lift = lifts_by_body_[body.id];
      const int first = model_.body_dofadr[body.id];
      for (int dof = first; dof < first + model_.body_dofnum[body.id]; ++dof) {
        torques[dof] = Dot(kinematics_.motions()[dof], lift);
        if (!model_.jnt_actgravcomp[model_.dof_jntid[dof]]) forces_[dof] += torques[dof];
      }
      if (!body.is_root) lifts_by_body_[body.parent] = lifts_by_body_[body.parent] + lift;
    }
  }

  static Real Limited(Real value, bool is_limited, const double* range) {
    return is_limited ? Clamp(value, static_cast<float>(range[0]), static_cast<float>(range[1]))
                      : value;
  }

  // An actuator's force before its force limit.
  [[nodiscard]] Real DemandOf(const Plan::Actuator& actuator) const {
    const ptrdiff_t id = actuator.id;
    const ptrdiff_t control = model_.actuator_ctrladr[id];
    const Real demand =
        Limited(*table_.At(plan_.layout.efforts + actuator.effort),
                model_.actuator_ctrllimited[control] && !plan_.Disables(mjDSBL_CLAMPCTRL),
                &model_.actuator_ctrlrange[2 * control]) *
        static_cast<float>(model_.actuator_gainprm[mjNGAIN * id]);
    if (model_.actuator_biastype[id] == mjBIAS_NONE) return demand;
    return demand + Dot(Broadcast3(&model_.actuator_biasprm[mjNBIAS * id]),
                        {1, table_.ValueOf(actuator.length), table_.RateOf(actuator.length)});
  }

  void AddActuatorForces() {
    const Real* lifts = table_.At(plan_.layout.gravity_torques);
    for (int dof = 0; dof < model_.nv; ++dof)
      actuator_forces_[dof] = model_.jnt_actgravcomp[model_.dof_jntid[dof]] ? lifts[dof] : 0;
    Real* damping = actuator_dampings_.data();
    for (const Plan::Actuator& actuator : plan_.actuators) {
      const ptrdiff_t id = actuator.id;
      const Real demand = DemandOf(actuator);
      const Real force =
          Limited(demand, model_.actuator_forcelimited[id], &model_.actuator_forcerange[2 * id]);
      const bool is_biased = model_.actuator_biastype[id] != mjBIAS_NONE;
      *damping++ =
          Where(Equal(force, demand),
                static_cast<float>(is_biased ? -model_.actuator_biasprm[mjNBIAS * id + 2] : 0));
      if (actuator.site >= 0) {
        PushSite(actuator, force);
      } else {
        Spread(actuator.length, force, actuator_forces_.data());
      }
    }
    for (int dof = 0; dof < model_.nv; ++dof) {
      const ptrdiff_t joint = model_.dof_jntid[dof];
      forces_[dof] += Limited(actuator_forces_[dof], model_.jnt_actfrclimited[joint],
                              &model_.jnt_actfrcrange[2 * joint]);
    }
  }

  void PushSite(const Plan::Actuator& actuator, Real force) {
    const ptrdiff_t site = actuator.site;
    const int body = model_.site_bodyid[site];
    const double* gear = &model_.actuator_gear[ptrdiff_t{6} * model_.actuator_outadr[actuator.id]];
    const Axes axes =
        AxesOf(kinematics_.body(body).quaternion * Broadcast4(&model_.site_quat[4 * site]));
    const Spatial wrench =
        ForceAt(kinematics_.PointOn(body, Broadcast3(&model_.site_pos[3 * site])),
                axes * Broadcast3(gear)) +
        Spatial{axes * Broadcast3(gear + 3), {}};
    for (const int dof : actuator.site_dofs)
      actuator_forces_[dof] =
          MulAdd(Dot(kinematics_.motions()[dof], wrench), force, actuator_forces_[dof]);
  }

  const Plan& plan_;
  const mjModel& model_;
  const Table& table_;
  const Kinematics& kinematics_;
  const Real* masses_;
  const Real* centres_;
  const Real* moments_;
  const Real* armatures_;
  const Real* dampings_;
  const Real* stiffnesses_;
  const Real* spring_positions_;
  const Real* principal_turns_;
  // MuJoCo leaves out all passive forces if both springs and dampers are disabled.
  bool has_passive_forces_;
  bool has_fluid_;
  bool lifts_;
  Vector3 gravity_{};

  TreeMatrix mass_matrix_;
  Buffer<Subtree> subtrees_;
  Buffer<Spatial> lifts_by_body_;
  Buffer<Real> forces_;
  Buffer<Real> actuator_forces_;
  Buffer<Real> actuator_dampings_;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Moves the state on by one time step, with MuJoCo's Euler, implicitfast or Runge-Kutta method.
#if defined(LANDFALL_LANES_INTEGRATOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_INTEGRATOR_INL_H
#undef LANDFALL_LANES_INTEGRATOR_INL_H
#else
#define LANDFALL_LANES_INTEGRATOR_INL_H
#endif

#include <vector>

#include "sim/engine/lanes/simd/dynamics-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

class Integrator {
 public:
  Integrator(const Plan& plan, const Table& table, const Kinematics& kinematics,
             const Dynamics& dynamics)
      : plan_(plan),
        model_(plan.model),
        kinematics_(kinematics),
        dynamics_(dynamics),
        size_(static_cast<int>(model_.nv)),
        timestep_s_(static_cast<float>(model_.opt.timestep)),
        dampings_(table.Parameter(&mjModel::dof_damping)),
        positions_(table.At(plan.layout.position)),
        moved_(table.At(plan.layout.moved)),
        speeds_(table.At(plan.layout.velocity)),
        accelerations_(table.At(plan.layout.acceleration)),
        damped_({model_.dof_parentid, static_cast<size_t>(size_)}, /*can_grow=*/false),
        scratch_(model_.nq + 4 * model_.nv) {}

  // The step of the two first-order methods, from the table's accelerations.
  void Step() {
    const bool is_implicit = model_.opt.integrator == mjINT_IMPLICITFAST;
    const Real* accelerations = accelerations_;
    if (is_implicit || !plan_.Disables(mjDSBL_EULERDAMP | mjDSBL_DAMPER))
      accelerations = Damp(is_implicit);
    for (int dof = 0; dof < size_; ++dof)
      speeds_[dof] = MulAdd(accelerations[dof], timestep_s_, speeds_[dof]);
    Move(speeds_, timestep_s_);
  }

  // Call it after finding the accelerations of each of the four stages in turn. It moves the state
  // to the next stage, and after the last to the end of the step.
  void RungeKutta(int stage) {
    Real* first_positions = scratch_.data();
    Real* first_moved = first_positions + model_.nq;
    Real* first_speeds = first_moved + size_;
    Real* mean_speeds = first_speeds + size_;
    Real* mean_accelerations = mean_speeds + size_;
    const float weight = stage == 0 || stage == 3 ? 1.0F / 6 : 1.0F / 3;
    for (int i = 0; i < model_.nq; ++i) Restore(stage, first_positions[i], positions_[i]);
    for (int dof = 0; dof < size_; ++dof) {
      Restore(stage, first_moved[dof], moved_[dof]);
      if (stage == 0) first_speeds[dof] = speeds_[dof];
      mean_speeds[dof] = MulAdd(speeds_[dof], weight, stage == 0 ? 0 : mean_speeds[dof]);
      mean_accelerations[dof] =
          MulAdd(accelerations_[dof], weight, stage == 0 ? 0 : mean_accelerations[dof]);
    }
    const float seconds = stage < 2 ? timestep_s_ / 2 : timestep_s_;
    Move(stage == 3 ? mean_speeds : speeds_, seconds);
    for (int dof = 0; dof < size_; ++dof)
      speeds_[dof] = MulAdd((stage == 3 ? mean_accelerations : accelerations_)[dof], seconds,
                            first_speeds[dof]);
  }

 private:
  // Saves a value at the first stage, and puts it back at the others.
  static HWY_INLINE void Restore(int stage, Real& saved, Real& value) {
    if (stage == 0) saved = value;
    value = saved;
  }

  void Move(const Real* speeds, float seconds) {
    for (const Plan::Body& body : plan_.bodies) {
      for (const Plan::Joint& joint : body.joints) {
        Real* position = positions_ + joint.position;
        if (joint.type != mjJNT_BALL) {
          *position = MulAdd(speeds[joint.dof], seconds, *position);
          moved_[joint.dof] = MulAdd(speeds[joint.dof], seconds, moved_[joint.dof]);
          continue;
        }
        const Vec3 spin = Load3(speeds + joint.dof);
        Store4(Normalized(Load4(position) * Turn(Normalized(spin), Norm(spin) * seconds)),
               position);
      }
    }
  }

  // The accelerations with the dampers B taken at the end of the step, (M + h B)^-1 M a. They are
  // found as a less a correction, which keeps their precision.
  const Real* Damp(bool is_implicit) {
    Real* result = scratch_.data();
    damped_.CopyFrom(dynamics_.mass_matrix());
    const float seconds = plan_.Disables(mjDSBL_DAMPER) ? 0 : timestep_s_;
    for (int dof = 0; dof < size_; ++dof) {
      damped_.Diagonal(dof) = MulAdd(dampings_[dof], seconds, damped_.Diagonal(dof));
      result[dof] = dampings_[dof] * seconds * accelerations_[dof];
    }
    if (is_implicit) {
      for (const auto& [id, length] : plan_.tendons)
        AddDamper(length, seconds * static_cast<float>(model_.tendon_damping[id]), result);
      for (size_t i = 0; i < plan_.actuators.size(); ++i)
        AddDamper(plan_.actuators[i].length, dynamics_.actuator_dampings()[i] * timestep_s_,
                  result);
    }
    damped_.Solve(dynamics_.mass_matrix(), result);
    for (int dof = 0; dof < size_; ++dof) result[dof] = accelerations_[dof] - result[dof];
    for (const Plan::Tree& tree : plan_.trees) {
      if (is_implicit && tree.is_one_free_body) SolveFreeBody(tree.root, seconds, result);
    }
    return result;
  }

  // As in MuJoCo, it leaves out the entries between dofs on different branches, and all but
  // the diagonal for a body that MuJoCo calls simple.
  void AddDamper(const Plan::JointSum& sum, Real damping, Real* product) {
    const int* depths = damped_.depths();
    for (size_t i = 0; i < sum.dofs.size(); ++i) {
      for (size_t k = 0; k <= i; ++k) {
        const int row = sum.dofs[i];
        const int column = sum.dofs[k];
        if (depths[column] > depths[row] || damped_.ColumnsOf(row)[depths[column]] != column)
          continue;
        if (k < i && model_.dof_simplenum[row] != 0) continue;
        const Real entry = damping * (sum.weights[i] * sum.weights[k]);
        damped_.Row(row)[depths[column]] += entry;
        product[row] = MulAdd(entry, accelerations_[column], product[row]);
        if (k < i) product[column] = MulAdd(entry, accelerations_[row], product[column]);
      }
    }
  }

  // For a free body alone, implicitfast also takes the gyroscopic force at the end of the step.
  // That makes B unsymmetric.
  void SolveFreeBody(int body, float damped_s, Real* result) const {
    const int first = model_.body_dofadr[body];
    const Spatial* motions = kinematics_.motions() + first;
    const Inertia& inertia = dynamics_.InertiaBelow(body);
    const Spatial spin =
        MulAdd(motions[3], speeds_[first + 3],
               MulAdd(motions[4], speeds_[first + 4], motions[5] * speeds_[first + 5]));
    // The rows of M + h B, each followed by its entry of h B a.
    std::array<Vector<7>, 6> rows{};
    for (int k = 0; k < 6; ++k) {
      const Spatial change = k < 3 ? Spatial{}
                                   : CrossForceAdd(motions[k], inertia * spin,
                                                   CrossForceAdd(spin, inertia * motions[k], {}));
      for (int i = 0; i < 6; ++i) {
        const Real entry = MulAdd(Dot(motions[i], change), timestep_s_,
                                  i == k ? dampings_[first + i] * damped_s : 0);
        rows[i][k] = dynamics_.mass_matrix().Row(first + std::max(i, k))[std::min(i, k)] + entry;
        rows[i][6] = MulAdd(entry, accelerations_[first + k], rows[i][6]);
      }
    }
    // Gauss-Jordan elimination. M dominates the matrix, so it needs no pivoting.
    for (int k = 0; k < 6; ++k) {
      const Real inverse = -1 / rows[k][k];
      for (int i = 0; i < 6; ++i) {
        if (i != k) AddScaled(rows[k], rows[i][k] * inverse, rows[i]);
      }
    }
    for (int i = 0; i < 6; ++i)
      result[first + i] = accelerations_[first + i] - rows[i][6] / rows[i][i];
  }

  const Plan& plan_;
  const mjModel& model_;
  const Kinematics& kinematics_;
  const Dynamics& dynamics_;
  int size_;
  float timestep_s_;
  const Real* dampings_;
  Real* positions_;
  Real* moved_;
  Real* speeds_;
  const Real* accelerations_;
  TreeMatrix damped_;
  Buffer<Real> scratch_;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

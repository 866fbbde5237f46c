// Equalities, friction loss and limits.
#if defined(LANDFALL_LANES_JOINT_CONSTRAINTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_JOINT_CONSTRAINTS_INL_H
#undef LANDFALL_LANES_JOINT_CONSTRAINTS_INL_H
#else
#define LANDFALL_LANES_JOINT_CONSTRAINTS_INL_H
#endif

#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "sim/engine/lanes/simd/kinematics-inl.h"
#include "sim/engine/lanes/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// Builds the rows of the model's joints, tendons and equalities.
class JointConstraints {
 public:
  JointConstraints(const Plan& plan, const Table& table, const Kinematics& kinematics)
      : plan_(plan),
        model_(plan.model),
        table_(table),
        kinematics_(kinematics),
        ranges_(table.Parameter(&mjModel::jnt_range)),
        frictions_(table.Parameter(&mjModel::dof_frictionloss)),
        dof_weights_(table.Parameter(&mjModel::dof_invweight0)),
        body_weights_(table.Parameter(&mjModel::body_invweight0)),
        tendon_weights_(table.Parameter(&mjModel::tendon_invweight0)),
        equality_data_(table.Parameter(&mjModel::eq_data)),
        speeds_(table.At(plan.layout.velocity)),
        rubbing_(plan.rubbing_dofs.size()),
        all_dofs_(model_.nv),
        weights_(SumCount(plan) * model_.nv),
        rows_(SumCount(plan) + plan.rubbing_dofs.size() + 2 * plan.limited_joints.size()) {
    std::iota(all_dofs_.begin(), all_dofs_.end(), 0);
    for (int i = 0; i < std::ssize(plan.rubbing_dofs); ++i) {
      const Softness softness =
          Softness::Of(plan, model_.dof_solref, model_.dof_solimp, plan.rubbing_dofs[i]);
      rubbing_[i] = {softness.Impedance(0), softness.damper()};
    }
  }

  Rows& rows() { return rows_; }

  void Update(Mask live) {
    rows_.Clear();
    free_weights_ = weights_.data();
    for (const Plan::Coupling& coupling : plan_.couplings) AddCoupling(coupling);
    for (const Plan::Connection& connection : plan_.connections) AddConnection(connection);
    const Real* added = table_.At(plan_.layout.added_friction);
    for (int i = 0; i < std::ssize(plan_.rubbing_dofs); ++i) {
      const int dof = plan_.rubbing_dofs[i];
      const Real friction = frictions_[dof] + added[dof];
      const Mask rubs = live & (friction > 0);
      if (!Any(rubs)) continue;
      rows_.Add({&all_dofs_[dof], 1}, nullptr,
                Where(rubs, StiffnessOf(rubbing_[i].impedance, dof_weights_[dof])), -friction,
                friction, rubbing_[i].damper * speeds_[dof]);
    }
    for (const ptrdiff_t joint : plan_.limited_joints) {
      const int dof = model_.jnt_dofadr[joint];
      const Real position = *table_.At(plan_.layout.position + model_.jnt_qposadr[joint]);
      const auto margin = static_cast<float>(model_.jnt_margin[joint]);
      const Real low = position - ranges_[2 * joint] - margin;
      const Real high = position - ranges_[2 * joint + 1] + margin;
      if (!Any(live & ((low < 0) | (high > 0)))) continue;
      AddLimits(live, {&all_dofs_[dof], 1}, nullptr,
                Softness::Of(plan_, model_.jnt_solref, model_.jnt_solimp, joint), {low, high},
                speeds_[dof], dof_weights_[dof]);
    }
    for (const Plan::Tendon& tendon : plan_.tendons) AddTendon(live, tendon);
  }

 private:
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();

  struct Rubbing {
    Real impedance;
    Real damper;
  };

  // The most rows that can have weights.
  static size_t SumCount(const Plan& plan) {
    return plan.couplings.size() + 3 * (plan.connections.size() + plan.tendons.size());
  }

  Real* TakeWeights(size_t count) { return std::exchange(free_weights_, free_weights_ + count); }

  // `beyond` has the position less the lower limit and less the upper limit, margins included.
  void AddLimits(Mask live, std::span<const int> dofs, const Real* weights,
                 const Softness& softness, const Vector<2>& beyond, Real speed,
                 Real inverse_weight) {
    for (const bool is_upper : {false, true}) {
      const Real error = beyond[is_upper ? 1 : 0];
      const Mask is_violated = live & (is_upper ? error > 0 : error < 0);
      if (!Any(is_violated)) continue;
      const Real impedance = softness.Impedance(error);
      rows_.Add(dofs, weights, Where(is_violated, StiffnessOf(impedance, inverse_weight)),
                is_upper ? 0 : -kInfinity, is_upper ? kInfinity : 0,
                softness.Offset(impedance, error, speed));
    }
  }

  void AddTendon(Mask live, const Plan::Tendon& tendon) {
    const ptrdiff_t id = tendon.id;
    const Plan::JointSum& length = tendon.length;
    Real* weights = TakeWeights(length.dofs.size());
    for (size_t i = 0; i < length.dofs.size(); ++i) weights[i] = length.weights[i];
    const Real speed = table_.RateOf(length);
    const auto friction = static_cast<float>(model_.tendon_frictionloss[id]);
    if (friction > 0 && !plan_.Disables(mjDSBL_CONSTRAINT | mjDSBL_FRICTIONLOSS)) {
      const Softness softness =
          Softness::Of(plan_, model_.tendon_solref_fri, model_.tendon_solimp_fri, id);
      rows_.Add(length.dofs, weights, StiffnessOf(softness.Impedance(0), tendon_weights_[id]),
                -friction, friction, softness.damper() * speed);
    }
    if (!model_.tendon_limited[id] || plan_.Disables(mjDSBL_CONSTRAINT | mjDSBL_LIMIT)) return;
    const Real value = table_.ValueOf(length);
    const double margin = model_.tendon_margin[id];
    AddLimits(live, length.dofs, weights,
              Softness::Of(plan_, model_.tendon_solref_lim, model_.tendon_solimp_lim, id),
              {value - static_cast<float>(model_.tendon_range[2 * id] + margin),
               value - static_cast<float>(model_.tendon_range[2 * id + 1] - margin)},
              speed, tendon_weights_[id]);
  }

  // The first side follows a polynomial of the second, both measured from their references.
  void AddCoupling(const Plan::Coupling& coupling) {
    const auto& [first, second] = coupling.sides;
    const Real* coefficients = equality_data_ + ptrdiff_t{mjNEQDATA} * coupling.id;
    const Real x = table_.ValueOf(second) - coupling.references[1];
    Real polynomial = coefficients[4];
    Real derivative = 0;
    for (int power = 3; power >= 0; --power) {
      derivative = MulAdd(derivative, x, polynomial);
      polynomial = MulAdd(polynomial, x, coefficients[power]);
    }
    Real* weights = TakeWeights(coupling.dofs.size());
    for (size_t i = 0, a = 0, b = 0; i < coupling.dofs.size(); ++i) {
      const int dof = coupling.dofs[i];
      weights[i] = a < first.dofs.size() && first.dofs[a] == dof ? first.weights[a++] : 0;
      if (b < second.dofs.size() && second.dofs[b] == dof)
        weights[i] = NegMulAdd(derivative, second.weights[b++], weights[i]);
    }
    Real inverse_weight = 0;
    for (const int row : coupling.weight_rows) inverse_weight += *table_.At(row);
    const Real error = table_.ValueOf(first) - coupling.references[0] - polynomial;
    const Softness softness = Softness::Of(plan_, model_.eq_solref, model_.eq_solimp, coupling.id);
    const Real impedance = softness.Impedance(error);
    rows_.Add(coupling.dofs, weights, StiffnessOf(impedance, inverse_weight), -kInfinity, kInfinity,
              softness.Offset(impedance, error,
                              NegMulAdd(derivative, table_.RateOf(second), table_.RateOf(first))));
  }

  // The motion of a connection's anchor on one of its bodies, if no joint accelerates.
  struct Anchor {
    Vec3 position;
    Vec3 velocity;
    Vec3 acceleration;
  };

  [[nodiscard]] Anchor AnchorOf(const Plan::Connection& connection, ptrdiff_t side) const {
    const ptrdiff_t id = connection.id;
    const ptrdiff_t object = (side == 0 ? model_.eq_obj1id : model_.eq_obj2id)[id];
    const Vec3 position = kinematics_.PointOn(
        connection.bodies[side], model_.eq_objtype[id] == mjOBJ_SITE
                                     ? Broadcast3(&model_.site_pos[3 * object])
                                     : Load3(equality_data_ + mjNEQDATA * id + 3 * side));
    const Kinematics::Body& body = kinematics_.body(connection.bodies[side]);
    const Vec3 velocity = VelocityAt(body.velocity, position);
    return {position, velocity,
            CrossAdd(body.velocity.angular, velocity, VelocityAt(body.drift, position))};
  }

  void AddConnection(const Plan::Connection& connection) {
    using enum Plan::Path::Side;
    const auto& [id, bodies, path] = connection;
    const Anchor first = AnchorOf(connection, 0);
    const Anchor second = AnchorOf(connection, 1);
    const size_t count = path.dofs.size();
    Real* weights = TakeWeights(3 * count);
    for (size_t i = 0; i < count; ++i) {
      const Spatial& motion = kinematics_.motions()[path.dofs[i]];
      const Vec3 column = (path.sides[i] == kSecond ? Vec3{} : VelocityAt(motion, first.position)) -
                          (path.sides[i] == kFirst ? Vec3{} : VelocityAt(motion, second.position));
      weights[i] = column.x;
      weights[count + i] = column.y;
      weights[2 * count + i] = column.z;
    }
    const Vec3 error = first.position - second.position +
                       table_.Shift(plan_.TreeOf(bodies[0]), plan_.TreeOf(bodies[1]));
    const Softness softness = Softness::Of(plan_, model_.eq_solref, model_.eq_solimp, id);
    const Real impedance = softness.Impedance(Norm(error));
    const Real stiffness = StiffnessOf(impedance, body_weights_[ptrdiff_t{2} * bodies[0]] +
                                                      body_weights_[ptrdiff_t{2} * bodies[1]]);
    const Vec3 velocity = first.velocity - second.velocity;
    const Vec3 drift = first.acceleration - second.acceleration;
    for (const auto axis : {&Vec3::x, &Vec3::y, &Vec3::z}) {
      rows_.Add(path.dofs, std::exchange(weights, weights + count), stiffness, -kInfinity,
                kInfinity, softness.Offset(impedance, error.*axis, velocity.*axis) + drift.*axis);
    }
  }

  const Plan& plan_;
  const mjModel& model_;
  const Table& table_;
  const Kinematics& kinematics_;
  const Real* ranges_;
  const Real* frictions_;
  const Real* dof_weights_;
  const Real* body_weights_;
  const Real* tendon_weights_;
  const Real* equality_data_;
  const Real* speeds_;
  // In the order of the plan's rubbing dofs.
  Buffer<Rubbing> rubbing_;
  std::vector<int> all_dofs_;

  Buffer<Real> weights_;
  Real* free_weights_ = nullptr;
  Rows rows_;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Newton's method on MuJoCo's convex cost.
#if defined(LANDFALL_LANES_SOLVER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_SOLVER_INL_H
#undef LANDFALL_LANES_SOLVER_INL_H
#else
#define LANDFALL_LANES_SOLVER_INL_H
#endif

#include <tuple>
#include <vector>

#include "sim/engine/lanes/simd/contacts-inl.h"
#include "sim/engine/lanes/simd/dynamics-inl.h"
#include "sim/engine/lanes/simd/joint_constraints-inl.h"
#include "sim/engine/lanes/simd/materials-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// It finds the accelerations a that minimise a' M a / 2 - a' f plus the constraints' costs. A lane
// that has converged is frozen, so its result does not depend on how long the others take.
//
// Each set of constraints answers these calls, and may skip what no `busy` lane has:
//   Join         makes the dofs of each constraint lie on one chain of the Hessian's forest.
//   Project      notes what a step of the accelerations adds to each residual.
//   Advance      moves the residuals by a share of that step.
//   Linearize    adds the costs' gradient and Hessian.
//   AddLineCost  adds the costs' derivatives along the step.
class Solver {
 public:
  Solver(const Plan& plan, const Table& table, const Kinematics& kinematics,
         const Collider& collider)
      : plan_(plan),
        table_(table),
        kinematics_(kinematics),
        collider_(collider),
        size_(static_cast<int>(plan.model.nv)),
        materials_(plan, table),
        joints_(plan, table, kinematics),
        contacts_(plan, plan, plan, plan, plan, plan, plan, plan),
        parents_(plan.model.dof_parentid, plan.model.dof_parentid + size_),
        hessian_(parents_, /*can_grow=*/true),
        accelerations_(table.At(plan.layout.acceleration)),
        inertial_gradient_(size_),
        gradient_(size_),
        step_(size_),
        inertial_step_(size_) {}

  void NoteNewParameters() { materials_.Forget(); }

  // Starts from the table's accelerations, and replaces them. Returns the `live` lanes in which it
  // met a number that is not finite.
  Mask Solve(Mask live, const Dynamics& dynamics) {
    BuildConstraints(live);
    const TreeMatrix& mass = dynamics.mass_matrix();
    mass.Multiply(accelerations_, inertial_gradient_.data());
    for (int dof = 0; dof < size_; ++dof) inertial_gradient_[dof] -= dynamics.forces()[dof];
    ForEachSet([&](auto& set) HWY_ATTR {
      set.Project(live, accelerations_);
      set.Advance(live, 1);
    });
    failed_ = Mask{};
    Mask busy = live;
    for (int round = 0; round < kMostRounds && Any(busy); ++round) busy = Iterate(busy, mass);
    return failed_;
  }

  void WriteWrenches() {
    ForEachContactSet([](auto& set) HWY_ATTR { set.WriteWrenches(); });
  }

 private:
  static constexpr int kMostRounds = 50;
  static constexpr int kMostLineSteps = 10;
  // A line search ends once the slope has fallen to this share of its first value.
  static constexpr float kLineTolerance = 0.02F;
  // A lane has converged when a Newton step changes no velocity by more than this, in rad/s or m/s.
  // Convergence is quadratic, so far less error remains. That does not hold across a switch from
  // one piece of the cost to another, where only a step as small as the rounding ends the search.
  static constexpr float kCurvedTolerance = 2e-4F;
  static constexpr float kSwitchedTolerance = 2e-7F;
  // The same goes for a step along a curve that leaves more than this share of the slope.
  static constexpr float kModelTolerance = 0.01F;
  // On a quadratic piece, one step is exact but for its rounding. Only a step above this is
  // refined.
  static constexpr float kQuadraticTolerance = 1;

  template <typename Visit>
  HWY_INLINE void ForEachContactSet(const Visit& visit) {
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) HWY_ATTR {
      (visit(std::get<kIndex>(contacts_)), ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(contacts_)>>());
  }

  template <typename Visit>
  HWY_INLINE void ForEachSet(const Visit& visit) {
    visit(joints_.rows());
    ForEachContactSet(visit);
  }

  void BuildConstraints(Mask live) {
    joints_.Update(live);
    ForEachContactSet([](auto& set) HWY_ATTR { set.Clear(); });
    for (const Collision& collision : collider_.collisions()) {
      const Plan::Pair& pair = *collision.pair;
      const int* bodies = plan_.model.geom_bodyid;
      const std::array<Vec3, 2> shifts = {
          table_.Shift(pair.tree, plan_.TreeOf(bodies[pair.first])),
          table_.Shift(pair.tree, plan_.TreeOf(bodies[pair.second]))};
      ForEachContactSet([&](auto& set) HWY_ATTR {
        if (!set.Takes(plan_, pair)) return;
        set.Add(collision, materials_.Of(pair), kinematics_, table_.At(plan_.layout.velocity),
                collider_.CentreOf(pair.moving_geom, pair.tree), shifts);
      });
    }
    std::copy_n(plan_.model.dof_parentid, size_, parents_.begin());
    ForEachSet([&](auto& set) HWY_ATTR { set.Join(parents_); });
    hessian_.Reshape(parents_);
  }

  // Takes one Newton step in the `busy` lanes, and returns those that need another.
  Mask Iterate(Mask busy, const TreeMatrix& mass) {
    const int size = size_;
    Real* gradient = gradient_.data();
    Real* step = step_.data();
    Real* inertial_gradient = inertial_gradient_.data();
    Real* inertial_step = inertial_step_.data();
    hessian_.CopyFrom(mass);
    for (int dof = 0; dof < size; ++dof) gradient[dof] = inertial_gradient[dof];
    ForEachSet([&](auto& set) HWY_ATTR { set.Linearize(busy, hessian_, gradient); });
    for (int dof = 0; dof < size; ++dof) step[dof] = Where(busy, -gradient[dof]);
    hessian_.Solve(mass, step);
    mass.Multiply(step, inertial_step);
    ForEachSet([&](auto& set) HWY_ATTR { set.Project(busy, step); });

    Real first_slope = 0;
    Real largest = 0;
    LineCost inertial{};
    for (int dof = 0; dof < size; ++dof) {
      first_slope = MulAdd(gradient[dof], step[dof], first_slope);
      largest = Max(largest, Abs(step[dof]));
      inertial.slope = MulAdd(inertial_gradient[dof], step[dof], inertial.slope);
      inertial.curvature = MulAdd(inertial_step[dof], step[dof], inertial.curvature);
    }
    failed_ |= busy & !(Abs(first_slope) < std::numeric_limits<float>::infinity());
    busy &= (first_slope < 0) & !failed_;

    const LineCost whole = CostAt(busy, inertial, 1);
    // Where the quadratic model holds, a whole step ends on a level slope.
    const Mask is_surprised =
        whole.has_switched |
        (whole.is_curved & (Abs(whole.slope) > first_slope * -kModelTolerance));
    const Real tolerance = Select(is_surprised, kSwitchedTolerance,
                                  Select(whole.is_curved, kCurvedTolerance, kQuadraticTolerance));
    const Mask goes_on =
        busy & (largest * static_cast<float>(plan_.model.opt.timestep) > tolerance);
    const Real length = Where(busy, SearchLine(goes_on & (whole.has_switched | whole.is_curved),
                                               inertial, first_slope, whole));
    for (int dof = 0; dof < size; ++dof) {
      accelerations_[dof] = MulAdd(step[dof], length, accelerations_[dof]);
      inertial_gradient[dof] = MulAdd(inertial_step[dof], length, inertial_gradient[dof]);
    }
    ForEachSet([&](auto& set) HWY_ATTR { set.Advance(busy, length); });
    return goes_on;
  }

  // `inertial` is the cost without the constraints, at the start of the step.
  LineCost CostAt(Mask busy, const LineCost& inertial, Real length) {
    LineCost cost{MulAdd(inertial.curvature, length, inertial.slope), inertial.curvature, {}, {}};
    ForEachSet([&](auto& set) HWY_ATTR { set.AddLineCost(busy, length, cost); });
    return cost;
  }

  // The share of the step, at most 1, at which the cost is least. It is Newton's method on the
  // slope, which falls back on bisection when it would leave the bracket.
  Real SearchLine(Mask searching, const LineCost& inertial, Real first_slope, LineCost cost) {
    const Real flat = first_slope * -kLineTolerance;
    searching &= cost.slope > flat;
    Real length = 1;
    Real low = 0;
    Real high = 1;
    for (int attempt = 0; attempt < kMostLineSteps && Any(searching); ++attempt) {
      const Mask is_short = cost.slope < 0;
      low = Select(is_short, length, low);
      high = Select(is_short, high, length);
      const Real guess = length - cost.slope / cost.curvature;
      length = Select(searching, Select((guess > low) & (guess < high), guess, (low + high) * 0.5F),
                      length);
      cost = CostAt(searching, inertial, length);
      searching &= Abs(cost.slope) > flat;
    }
    return length;
  }

  template <template <size_t> typename... Cones>
  using ContactSets = std::tuple<ContactSet<Cones<3>, false>..., ContactSet<Cones<3>, true>...,
                                 ContactSet<Cones<6>, false>..., ContactSet<Cones<6>, true>...>;

  const Plan& plan_;
  const Table& table_;
  const Kinematics& kinematics_;
  const Collider& collider_;
  int size_;
  Materials materials_;
  JointConstraints joints_;
  ContactSets<PyramidalCone, EllipticCone> contacts_;
  std::vector<int> parents_;
  TreeMatrix hessian_;

  Real* accelerations_;
  // M a - f, and the whole cost's gradient.
  Buffer<Real> inertial_gradient_;
  Buffer<Real> gradient_;
  // The Newton step, and M times it.
  Buffer<Real> step_;
  Buffer<Real> inertial_step_;
  Mask failed_{};
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

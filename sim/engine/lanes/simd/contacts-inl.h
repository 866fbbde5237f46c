// Contacts, as the solver sees them.
#if defined(LANDFALL_LANES_CONTACTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_CONTACTS_INL_H
#undef LANDFALL_LANES_CONTACTS_INL_H
#else
#define LANDFALL_LANES_CONTACTS_INL_H
#endif

#include <span>
#include <type_traits>

#include "sim/engine/lanes/simd/collider-inl.h"
#include "sim/engine/lanes/simd/cones-inl.h"
#include "sim/engine/lanes/simd/tree_matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// Makes the point's tangent a unit vector at right angles to its normal, as mju_makeFrame does, and
// returns the contact's frame.
HWY_INLINE Axes CompleteFrame(ContactPoint& point) {
  const Vec3& normal = point.normal;
  const Mask is_sideways = Abs(normal.y) >= 0.5F;
  const Vec3 usual = {0, Where(!is_sideways, 1), Where(is_sideways, 1)};
  const Vec3 hint = Select(Dot(point.tangent, point.tangent) < 0.25F, usual, point.tangent);
  const Vec3 across = Cross(normal, hint);
  // An upright capsule's axis is no guide, and MuJoCo then takes the x axis.
  const Vec3 second =
      Normalized(Select(Dot(across, across) < kTiny * kTiny, Cross(normal, {1, 0, 0}), across));
  point.tangent = Cross(second, normal);
  return {normal, point.tangent, second};
}

// The contacts of the pairs that have one kind of cone.
//
// A pair that can have only one contact has a Jacobian in that contact's directions. With
// `kIsPatch`, a pair can have several. Its Jacobian is then that of the two bodies' relative
// motion, and the contacts are summed into one 6 by 6 matrix before it is applied.
template <typename Cone, bool kIsPatch>
class ContactSet {
 public:
  static bool Takes(const Plan& plan, const Plan::Pair& pair) {
    const bool is_elliptic = plan.model.opt.cone == mjCONE_ELLIPTIC && pair.dimension > 1;
    return is_elliptic == std::is_same_v<Cone, EllipticCone<kSize>> &&
           (pair.dimension > 3) == (kSize == 6) && (pair.most_contacts > 1) == kIsPatch;
  }

  explicit ContactSet(const Plan& plan) : ContactSet(CapacityFor(plan)) {}

  void Clear() { used_ = {}; }

  // `centre` is a point near the contacts, and `shifts` lead from the origin of the pair's tree to
  // those of its first and its second geom's.
  void Add(const Collision& collision, const Material& material, const Kinematics& kinematics,
           const Real* speeds, const Vec3& centre, const std::array<Vec3, 2>& shifts) {
    const Plan::Pair& pair = *collision.pair;
    Group& group = groups_[used_.groups++];
    group = {&pair.path,
             &material,
             collision.points.data(),
             collision.points[0].active,
             {&contacts_[used_.contacts], collision.points.size()},
             &columns_[used_.columns]};
    used_.contacts += group.contacts.size();
    used_.columns += pair.path.dofs.size();

    const Vec3 origin = kIsPatch ? centre : group.points[0].position;
    Axes frame;
    for (size_t i = 0; i < group.contacts.size(); ++i) {
      frame = CompleteFrame(group.points[i]);
      if constexpr (kIsPatch)
        group.contacts[i].basis = BasisOf(frame, group.points[i].position - origin, material);
    }
    const std::array<Vec3, 2> origins = {origin + shifts[0], origin + shifts[1]};
    for (size_t i = 0; i < pair.path.dofs.size(); ++i) {
      const bool is_first = pair.path.sides[i] == Plan::Path::Side::kFirst;
      const Spatial& motion = kinematics.motions()[pair.path.dofs[i]];
      const Spatial local = {motion.angular, VelocityAt(motion, origins[is_first ? 0 : 1])};
      group.jacobian[i] = ColumnOf(is_first ? local * -1 : local, frame, material);
    }

    ProjectGroup(group, speeds);
    for (size_t i = 0; i < group.contacts.size(); ++i) {
      const ContactPoint& point = group.points[i];
      Contact& contact = group.contacts[i];
      const Real error = point.distance - static_cast<float>(pair.margin_m);
      const Real impedance = material.softness.Impedance(error);
      contact.cone.Set(Where(point.active, Min(StiffnessOf(impedance, material.inverse_weight),
                                               material.stiffest)),
                       material, pair.dimension);
      contact.residual[0] =
          material.softness.Offset(impedance, error * material.scales[0], contact.change[0]);
      for (size_t k = 1; k < kSize; ++k)
        contact.residual[k] = material.softness.damper() * contact.change[k];
    }
  }

  // These are the solver's calls. See Solver.
  void Join(std::span<int> parents) const {
    for (const Group& group : All()) {
      if (group.path->branches) JoinIntoChain(group.path->dofs, parents);
    }
  }

  void Project(Mask busy, const Real* step) {
    for (const Group& group : All()) {
      if (Any(busy & group.active)) ProjectGroup(group, step);
    }
  }

  void Advance(Mask busy, Real length) {
    for (const Group& group : All()) {
      if (!Any(busy & group.active)) continue;
      for (Contact& contact : group.contacts) AddScaled(contact.change, length, contact.residual);
    }
  }

  void Linearize(Mask busy, TreeMatrix& hessian, Real* gradient) const {
    for (const Group& group : All()) {
      if (!Any(busy & group.active)) continue;
      Vector<kRows> slope{};
      if constexpr (kIsPatch) {
        PatchHessian sum{};
        for (const Contact& contact : group.contacts) sum.Add(contact, slope);
        Spread(group, sum, slope, hessian, gradient);
      } else {
        const Contact& contact = group.contacts[0];
        const typename Cone::Hessian own = contact.cone.Linearize(contact.residual, slope);
        Spread(group, own, slope, hessian, gradient);
      }
    }
  }

  HWY_INLINE void AddLineCost(Mask busy, Real length, LineCost& cost) const {
    for (const Group& group : All()) {
      if (!Any(busy & group.active)) continue;
      for (const Contact& contact : group.contacts)
        contact.cone.AddLineCost(contact.residual, contact.change, length, cost);
    }
  }

  // Sets the wrench of each contact point, after the solver has run.
  void WriteWrenches() const {
    for (const Group& group : All()) {
      for (size_t i = 0; i < group.contacts.size(); ++i) {
        Vector<kSize> slope;
        group.contacts[i].cone.Linearize(group.contacts[i].residual, slope);
        for (size_t k = 0; k < 6; ++k)
          group.points[i].wrench[k] = k < kSize ? -slope[k % kSize] * group.material->scales[k] : 0;
      }
    }
  }

 private:
  static constexpr size_t kSize = Cone::kSize;
  // The rows of a pair's Jacobian. A patch's are an angular and then a linear velocity.
  static constexpr size_t kRows = kIsPatch ? 6 : kSize;

  // For each row of a patch's Jacobian, the residual that a unit of it gives.
  using Basis = std::array<Vector<kSize>, kIsPatch ? 6 : 0>;

  struct Contact {
    Cone cone;
    Vector<kSize> residual;
    // What a whole step adds to the residual.
    Vector<kSize> change;
    Basis basis;
  };

  struct Group {
    const Plan::Path* path;
    const Material* material;
    ContactPoint* points;
    Mask active;
    std::span<Contact> contacts;
    // A column for each dof of the path.
    Vector<kRows>* jacobian;
  };

  struct PatchHessian {
    HWY_INLINE void Add(const Contact& contact, Vector<6>& slope) {
      Vector<kSize> own_slope;
      const typename Cone::Hessian own = contact.cone.Linearize(contact.residual, own_slope);
      HWY_UNROLL(6)
      for (size_t i = 0; i < 6; ++i) {
        slope[i] = Dot(contact.basis[i], own_slope, slope[i]);
        const Vector<kSize> weighted = own.Times(contact.basis[i]);
        HWY_UNROLL(6)
        for (size_t k = 0; k <= i; ++k) At(i, k) = Dot(weighted, contact.basis[k], At(i, k));
      }
    }

    [[nodiscard]] HWY_INLINE Vector<6> Times(const Vector<6>& vector) const {
      Vector<6> product{};
      HWY_UNROLL(6)
      for (size_t k = 0; k < 6; ++k) {
        HWY_UNROLL(6)
        for (size_t i = 0; i < 6; ++i)
          product[i] = MulAdd(lower[Index(std::max(i, k), std::min(i, k))], vector[k], product[i]);
      }
      return product;
    }

    static constexpr size_t Index(size_t row, size_t column) {
      return row * (row + 1) / 2 + column;
    }
    HWY_INLINE Real& At(size_t row, size_t column) { return lower[Index(row, column)]; }

    // The lower triangle, row by row.
    Vector<21> lower;
  };

  struct Counts {
    size_t groups = 0;
    size_t contacts = 0;
    size_t columns = 0;
  };

  // There is room for all pairs at once, since a limit would let one lane's contacts crowd out
  // another's.
  static Counts CapacityFor(const Plan& plan) {
    Counts most;
    for (const Plan::Pair& pair : plan.pairs) {
      if (Takes(plan, pair))
        most = {most.groups + 1, most.contacts + pair.most_contacts,
                most.columns + pair.path.dofs.size()};
    }
    return most;
  }

  explicit ContactSet(Counts most)
      : groups_(most.groups), contacts_(most.contacts), columns_(most.columns) {}

  [[nodiscard]] std::span<const Group> All() const { return {groups_.data(), used_.groups}; }

  // A relative motion at a contact, in its scaled directions.
  static HWY_INLINE Vector<kSize> InContact(const Spatial& motion, const Axes& frame,
                                            const Material& material) {
    const Vec3 linear = Scale(ToLocal(frame, motion.linear), Load3(material.scales.data()));
    if constexpr (kSize == 3) {
      return {linear.x, linear.y, linear.z};
    } else {
      const Vec3 angular = Scale(ToLocal(frame, motion.angular), Load3(&material.scales[3]));
      return {linear.x, linear.y, linear.z, angular.x, angular.y, angular.z};
    }
  }

  static HWY_INLINE Vector<kRows> ColumnOf(const Spatial& motion, const Axes& frame,
                                           const Material& material) {
    if constexpr (kIsPatch) {
      return {motion.angular.x, motion.angular.y, motion.angular.z,
              motion.linear.x,  motion.linear.y,  motion.linear.z};
    } else {
      return InContact(motion, frame, material);
    }
  }

  static HWY_INLINE Basis BasisOf(const Axes& frame, const Vec3& lever, const Material& material) {
    const std::array<const Vec3*, 3> directions = {&frame.x, &frame.y, &frame.z};
    Basis basis;
    HWY_UNROLL(6)
    for (size_t k = 0; k < kSize; ++k) {
      const Vec3 direction = *directions[k % 3] * material.scales[k];
      const Spatial wrench = k < 3 ? ForceAt(lever, direction) : Spatial{direction, {}};
      const Vector<6> row = ColumnOf(wrench, frame, material);
      HWY_UNROLL(6)
      for (size_t i = 0; i < 6; ++i) basis[i][k] = row[i];
    }
    return basis;
  }

  static HWY_INLINE void ProjectGroup(const Group& group, const Real* step) {
    Vector<kRows> motion{};
    const Vector<kRows>* column = group.jacobian;
    for (const int dof : group.path->dofs) AddScaled(*column++, step[dof], motion);
    if constexpr (kIsPatch) {
      for (Contact& contact : group.contacts) {
        Vector<kSize> change{};
        HWY_UNROLL(6)
        for (size_t i = 0; i < 6; ++i) AddScaled(contact.basis[i], motion[i], change);
        contact.change = change;
      }
    } else {
      group.contacts[0].change = motion;
    }
  }

  // Adds J' own J to the Hessian, and J' slope to the gradient.
  template <typename Hessian>
  static HWY_INLINE void Spread(const Group& group, const Hessian& own, const Vector<kRows>& slope,
                                TreeMatrix& hessian, Real* gradient) {
    const int* dofs = group.path->dofs.data();
    const int* depths = hessian.depths();
    const Vector<kRows>* jacobian = group.jacobian;
    for (size_t i = 0, count = group.path->dofs.size(); i < count; ++i) {
      gradient[dofs[i]] = Dot(jacobian[i], slope, gradient[dofs[i]]);
      const Vector<kRows> weighted = own.Times(jacobian[i]);
      Real* row = hessian.Row(dofs[i]);
      for (size_t k = 0; k <= i; ++k) {
        Real& entry = row[depths[dofs[k]]];
        entry = Dot(weighted, jacobian[k], entry);
      }
    }
  }

  Buffer<Group> groups_;
  Buffer<Contact> contacts_;
  Buffer<Vector<kRows>> columns_;
  Counts used_;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

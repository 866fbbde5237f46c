// Turns the poses and the contacts of a step into what sensors and terms read.
#if defined(LANDFALL_LANES_READOUT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_READOUT_INL_H
#undef LANDFALL_LANES_READOUT_INL_H
#else
#define LANDFALL_LANES_READOUT_INL_H
#endif

#include <span>

#include "sim/engine/lanes/simd/collider-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

class Readout {
 public:
  Readout(const Plan& plan, const Table& table, const Kinematics& kinematics,
          const Collider& collider)
      : plan_(plan),
        model_(plan.model),
        table_(table),
        kinematics_(kinematics),
        collider_(collider),
        geom_offsets_(table.Parameter(&mjModel::geom_pos)),
        touches_{.touching = std::vector<LaneSet>(model_.ngeom)} {
    touches_.geoms.reserve(model_.ngeom);
  }

  [[nodiscard]] const Block::Touches& touches() const { return touches_; }

  void NoteTouches(int substep) {
    if (substep == 0) {
      for (const int geom : touches_.geoms) touches_.touching[geom] = 0;
      touches_.geoms.clear();
      touches_.collided = 0;
    }
    for (const auto& [pair, points] : collider_.collisions()) {
      const LaneSet lanes = SetOf(points[0].active);
      if (pair->involves_robot) touches_.collided |= lanes;
      if (!pair->is_robots_contact) continue;
      for (const int geom : {pair->first, pair->second}) {
        if (touches_.touching[geom] == 0) touches_.geoms.push_back(geom);
        touches_.touching[geom] |= lanes;
      }
    }
  }

  // Does what AuditContacts and ReadingRequests::ReadContacts do. The points must have wrenches.
  void SumForces(int substep) {
    Real* means = table_.At(plan_.layout.contact_forces);
    const float share = 1 / static_cast<float>(substep + 1);
    for (int i = 0; i < plan_.world.requests.contact_count(); ++i)
      means[i] = substep == 0 ? 0 : means[i] * (1 - share);
    Real total_n = 0;
    Real depth_m = 0;
    Real slip_square = 0;
    for (const auto& [pair, points] : collider_.collisions()) {
      Real force_n = 0;
      for (const ContactPoint& point : points) {
        force_n += point.wrench[0];
        if (!pair->is_robots_contact) continue;
        depth_m = Max(depth_m, Where(point.active, -point.distance));
        if (pair->has_foot)
          slip_square = Max(slip_square, Where(point.active, SlipSquare(*pair, point)));
      }
      if (pair->involves_robot) total_n += force_n;
      for (const int request : pair->requests)
        means[request] = MulAdd(force_n, share, means[request]);
    }
    Real* peak = table_.At(plan_.layout.contact_peaks);
    for (const Real& value : {total_n, depth_m, Sqrt(slip_square)}) {
      *peak = substep == 0 ? value : Max(*peak, value);
      ++peak;
    }
  }

  void WriteFeet() const {
    Real* rows = table_.At(plan_.layout.feet);
    for (const int geom : plan_.foot_geoms) {
      const Shape shape = collider_.ShapeOf(geom, plan_.TreeOf(model_.geom_bodyid[geom]));
      const int type = model_.geom_type[geom];
      const Vec3 up = {0, 0, 1};
      Store3(shape.centre, rows);
      rows[3] =
          shape.centre.z +
          (type == mjGEOM_MESH
               ? LowestOf(plan_.hulls[model_.geom_dataid[geom]], ToLocal(shape.axes, up)).height
               : -Extent(type, shape, up));
      rows += TableLayout::kFootRows;
    }
  }

  void WriteFrames(std::span<const Frame> frames, int first_row) const {
    Real* rows = table_.At(first_row);
    for (const Frame& frame : frames) {
      const int id = frame.Body(model_);
      const ptrdiff_t at = frame.id;
      const Kinematics::Body& body = kinematics_.body(id);
      Vec3 position = kinematics_.PositionOf(id);
      Quat quaternion = body.quaternion;
      if (frame.type != mjOBJ_XBODY) {
        const bool is_site = frame.type == mjOBJ_SITE;
        position = kinematics_.PointOn(
            id, is_site ? Broadcast3(&model_.site_pos[3 * at]) : Load3(geom_offsets_ + 3 * at));
        quaternion = WithUsualSign(
            quaternion * Broadcast4(&(is_site ? model_.site_quat : model_.geom_quat)[4 * at]));
      }
      Store3(position, rows);
      Store4(quaternion, rows + 3);
      Store3(VelocityAt(body.velocity, position), rows + 7);
      Store3(body.velocity.angular, rows + 10);
      rows += TableLayout::kFrameRows;
    }
  }

  // See Block::ListContacts.
  [[nodiscard]] size_t ListContacts(int lane, std::span<const Vector3> origins,
                                    std::span<mjContact> contacts,
                                    std::span<std::array<double, 6>> wrenches) const {
    size_t count = 0;
    for (const auto& [pair, points] : collider_.collisions()) {
      for (const ContactPoint& point : points) {
        if ((SetOf(point.active) >> lane & 1) == 0) break;
        mjContact& contact = contacts[count];
        contact.geom[0] = pair->first;
        contact.geom[1] = pair->second;
        contact.dist = InLane(point.distance, lane);
        mju_f2n(contact.pos, InLane(point.position, lane).data(), 3);
        mju_addTo3(contact.pos, origins[pair->tree].data());
        mju_f2n(contact.frame, InLane(point.normal, lane).data(), 3);
        mju_f2n(&contact.frame[3], InLane(point.tangent, lane).data(), 3);
        mju_cross(&contact.frame[6], contact.frame, &contact.frame[3]);
        for (size_t k = 0; k < 6; ++k) wrenches[count][k] = InLane(point.wrench[k], lane);
        ++count;
      }
    }
    return count;
  }

 private:
  // Of the two quaternions of a rotation, the one that mju_mat2Quat gives.
  static Quat WithUsualSign(const Quat& quaternion) {
    const auto& [x, y, z] = quaternion.v;
    const Real largest = Select(Abs(x) > Max(Abs(y), Abs(z)), x, Select(Abs(y) > Abs(z), y, z));
    const Real sign = WithSign(1, Select(Abs(quaternion.w) > 0.5F, quaternion.w, largest));
    return {quaternion.w * sign, quaternion.v * sign};
  }

  [[nodiscard]] HWY_INLINE Vec3 SurfaceVelocity(int geom, const Plan::Pair& pair,
                                                const Vec3& point) const {
    const int body = model_.geom_bodyid[geom];
    if (!plan_.Moves(body)) return {};
    return VelocityAt(kinematics_.body(body).velocity,
                      point + table_.Shift(pair.tree, plan_.TreeOf(body)));
  }

  [[nodiscard]] HWY_INLINE Real SlipSquare(const Plan::Pair& pair,
                                           const ContactPoint& point) const {
    const Vec3 slip = Cross(point.normal, SurfaceVelocity(pair.first, pair, point.position) -
                                              SurfaceVelocity(pair.second, pair, point.position));
    return Dot(slip, slip);
  }

  const Plan& plan_;
  const mjModel& model_;
  const Table& table_;
  const Kinematics& kinematics_;
  const Collider& collider_;
  const Real* geom_offsets_;
  Block::Touches touches_;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

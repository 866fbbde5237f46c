#include "sim/sensing/contact_audit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace landfall::sim {
namespace {

// The velocity of the geom's material point at the contact, in the world frame. It is 0 for a foot
// that rolls without slipping.
Vector3 VelocityAt(const mjModel& model, const mjData& data, const mjContact& contact, int geom) {
  std::array<mjtNum, 6> twist{};
  mj_objectVelocity(&model, &data, mjOBJ_GEOM, geom, twist.data(), /*flg_local=*/0);
  Vector3 lever{};
  mju_sub3(lever.data(), contact.pos, &data.geom_xpos[ptrdiff_t{3} * geom]);
  Vector3 velocity{};
  mju_cross(velocity.data(), twist.data(), lever.data());
  mju_addTo3(velocity.data(), &twist[3]);
  return velocity;
}

double SlipSpeed(const mjModel& model, const mjData& data, const mjContact& contact) {
  Vector3 relative = VelocityAt(model, data, contact, contact.geom[0]);
  mju_subFrom3(relative.data(), VelocityAt(model, data, contact, contact.geom[1]).data());
  // The frame's rows are the normal and two tangents.
  return std::hypot(mju_dot3(&contact.frame[3], relative.data()),
                    mju_dot3(&contact.frame[6], relative.data()));
}

}  // namespace

bool IsRobotsContact(const mjContact& contact, const Robot& robot) {
  const auto [first, second] = contact.geom;
  // A flex has no geom id.
  return contact.exclude == 0 && first >= 0 && second >= 0 &&
         robot.owns_geom[first] != robot.owns_geom[second];
}

bool InvolvesRobot(const mjContact& contact, const Robot& robot) {
  return contact.exclude == 0 && std::ranges::any_of(contact.geom, [&robot](int geom) {
           return geom >= 0 && robot.owns_geom[geom];
         });
}

void AuditContacts(const Contacts& contacts, const Robot& robot, ContactPeaks& peaks) {
  double force_n = 0;
  for (size_t i = 0; i < contacts.list.size(); ++i) {
    const mjContact& contact = contacts.list[i];
    // A blow from one of its own links harms the robot as much as any other.
    if (InvolvesRobot(contact, robot)) force_n += contacts.NormalForce(i);
    if (!IsRobotsContact(contact, robot)) continue;
    peaks.penetration_m = std::max(peaks.penetration_m, -contact.dist);
    if (robot.is_foot_geom[contact.geom[0]] || robot.is_foot_geom[contact.geom[1]]) {
      peaks.foot_slip_m_s =
          std::max(peaks.foot_slip_m_s, SlipSpeed(contacts.model, contacts.data, contact));
    }
  }
  peaks.force_n = std::max(peaks.force_n, force_n);
}

void ContactHistory::Add(const ContactPeaks& step, double period_s) {
  peak_force_n = std::max(peak_force_n, step.force_n);
  least_depth_m = span_s == 0 ? step.penetration_m : std::min(least_depth_m, step.penetration_m);
  span_s += period_s;
  if (span_s < 0.1 - 1e-9) return;
  sustained_depth_m = std::max(sustained_depth_m, least_depth_m);
  span_s = 0;
}

}  // namespace landfall::sim

#pragma once

#include <mujoco/mujoco.h>

#include "sim/model/robot.h"
#include "sim/readings.h"
#include "sim/sensing/contacts.h"

namespace landfall::sim {

// Whether the contact is active and between the robot and something else.
bool IsRobotsContact(const mjContact& contact, const Robot& robot);

// Whether the contact is active and at least one of its geoms is the robot's.
bool InvolvesRobot(const mjContact& contact, const Robot& robot);

// Raises each of `peaks` to its value in the physics step that was just taken.
void AuditContacts(const Contacts& contacts, const Robot& robot, ContactPeaks& peaks);

// The worst contacts of an episode. It starts as zeros.
struct ContactHistory {
  void Add(const ContactPeaks& step, double period_s);

  double peak_force_n;
  // The greatest depth that lasted through one of the episode's spans of 0.1 s.
  double sustained_depth_m;
  // The least depth in the current span, and how long that span has lasted.
  double least_depth_m;
  double span_s;
};

}  // namespace landfall::sim

// Readings from an mjData, as Engine describes them.
#pragma once

#include "sim/engine/world.h"
#include "sim/sensing/contacts.h"

namespace landfall::sim {

void ReadJoints(const Robot& robot, const mjData& data, Readings& readings);

// Adds the contacts of physics step number `substep` to those of the control step so far.
void ReadContacts(const World& world, const Contacts& contacts, int substep, bool audits,
                  Readings& readings);

void ReadBaseAndImu(const Robot& robot, const mjModel& model, const mjData& data,
                    const Ground& ground, Readings& readings);

void ReadFootHeights(const Robot& robot, const Ground& ground, Readings& readings);

// Takes all the readings of an episode's start, from the positions and velocities in `data`.
void ReadFirstState(const World& world, const mjModel& model, mjData& data, const Ground& ground,
                    Readings& readings);

}  // namespace landfall::sim

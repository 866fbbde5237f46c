// The readings of the robot's base and of its IMU, whatever the engine.
#pragma once

#include "sim/model/ground.h"
#include "sim/model/robot.h"
#include "sim/readings.h"

namespace landfall::sim {

// Reads the base's pose, its height and the direction of gravity, from its world pose.
void ReadBasePose(const double* position, const double* quaternion, const Ground& ground,
                  Readings& readings);

// Reads the same and the base's velocity, from the qpos and the qvel of its free joint.
void ReadFreeBase(const double* pose, const double* velocity, const Ground& ground,
                  Readings& readings);

// Reads an IMU that is fixed to the base, which must have been read first.
void ReadImuOnBase(const Imu& imu, Readings& readings);

// Expresses the IMU's readings in a frame that is turned against its own by the quaternion `turn`.
void TurnImu(const double* turn, Readings& readings);

}  // namespace landfall::sim

// A driver to start from. It imitates a robot with one joint that follows its target exactly.
// Replace that with calls to your robot's SDK.
//   c++ -std=c++20 -shared -fPIC driver.cc $(pkg-config --cflags landfall) -o my_robot.so
#include <landfall/driver.h>

#include <cmath>
#include <string_view>

namespace {

constexpr double kPeriodS = 0.02;
constexpr LandfallJoint kJoint = {.name = "slider",
                                  .mode = LANDFALL_MODE_POSITION,
                                  .kp = 20,
                                  .kd = 1,
                                  .lower_limit = -1,
                                  .upper_limit = 1,
                                  .speed_limit = 2,
                                  .torque_limit = 10,
                                  .acceleration_limit = INFINITY,
                                  .jerk_limit = INFINITY};

struct Connection {
  float position = 0;
  float velocity = 0;
};

void* Open(const char* const* /*options*/, int /*option_count*/, LandfallRobot* robot,
           char* /*error*/, size_t /*error_size*/) {
  *robot = {.joints = &kJoint, .joint_count = 1, .control_period_s = kPeriodS};
  return new Connection;
}

// Copy the SDK's latest state here, with the time at which it arrived.
int Receive(void* /*self*/) { return 0; }

int Read(void* self, const char* signal, float* values, int size, double* age_s) {
  const auto& connection = *static_cast<Connection*>(self);
  const std::string_view name = signal;
  if (size != 1 || (name != "joint_pos" && name != "joint_vel")) return -1;
  values[0] = name == "joint_pos" ? connection.position : connection.velocity;
  *age_s = 0;
  return 0;
}

int Write(void* self, const LandfallMotorCommand* commands) {
  auto& connection = *static_cast<Connection*>(self);
  const bool follows = commands != nullptr && commands[0].kp > 0;
  const float position = follows ? commands[0].position : connection.position;
  connection = {position, static_cast<float>((position - connection.position) / kPeriodS)};
  return 0;
}

void Close(void* self) { delete static_cast<Connection*>(self); }

}  // namespace

const LandfallDriver* landfall_driver() {
  static constexpr LandfallDriver kDriver = {
      LANDFALL_DRIVER_VERSION, Open, Receive, Read, Write, Close};
  return &kDriver;
}

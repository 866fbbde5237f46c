// The interface between landfall-drive and a robot. A driver is a shared library that defines the
// function landfall_driver. runtime/examples/driver.cc is a driver to start from.
//
// landfall-drive calls `open` once. Then, in each control period, it calls `receive` once, `read`
// once for each signal, and `write` once, all from the thread that called `open`.
//
// Those three calls have to return quickly. If one blocks for 0.25 s (or for two control periods if
// that is longer, or for 2 s in lockstep), landfall-drive interrupts it with a signal and stops the
// robot. If a call crashes, or does not return after that signal, landfall-drive writes the stop
// commands and calls `close` from another thread.
//
// The robot should also stop by itself when the writes cease, because landfall-drive cannot stop it
// after being killed.
#ifndef LANDFALL_DRIVER_H_
#define LANDFALL_DRIVER_H_

#include "landfall/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

#define LANDFALL_DRIVER_VERSION 1

typedef enum LandfallAlarmLevel {
  LANDFALL_ALARM_NONE = 0,
  // The operator asks for a normal end, as with Ctrl-C.
  LANDFALL_ALARM_FINISH = 1,
  // The robot has to come to rest, or to stop at once, and the drive has failed.
  LANDFALL_ALARM_REST = 2,
  LANDFALL_ALARM_STOP = 3
} LandfallAlarmLevel;

// What a driver tells the safety layer beside its readings, such as a hot motor or a stop button.
typedef struct LandfallAlarm {
  LandfallAlarmLevel level;
  // One word, such as "temperature", which becomes the drive's `ending`. Use a string literal.
  const char* rule;
  // A sentence for the operator, with the measured values.
  char message[256];  // NOLINT(modernize-avoid-c-arrays)
} LandfallAlarm;

// The driver's description of its robot. `open` receives it zeroed, and fills it in. The joints and
// their names must stay valid until `close`.
typedef struct LandfallRobot {
  // The joints, in the order of the readings and the commands, with any actuators last. A policy is
  // checked against them, as LandfallDeclaration describes. A trajectory also takes its gains from
  // them.
  const LandfallJoint* joints;
  int joint_count;
  // The control period at which a trajectory is played. A policy has its own period, which in
  // lockstep must equal this one.
  double control_period_s;
  // Not 0 if the base moves freely, as a legged robot's or a drone's does.
  int floating_base;
  // If not 0, the robot runs in lockstep, as a simulator can: each `write` advances it by one
  // control period, however long the call takes.
  int lockstep;
  // If above 0, how long a policy runs when the user gives no --length-s.
  double episode_s;
  // If not NULL, it is read after each `receive`. It must stay valid until `close`.
  const LandfallAlarm* alarm;
  // If not NULL, it is called once before the first `write`, when landfall-drive has found nothing
  // else to refuse. A dry run never calls it, so take control of the robot here and not in `open`.
  // It may block. Returns 0, or another value after writing the reason into `error`.
  int (*prepare)(void* self, char* error, size_t error_size);
} LandfallRobot;

typedef struct LandfallDriver {
  // Set this to LANDFALL_DRIVER_VERSION. None of the functions below may be NULL.
  int version;
  // Connects to the robot with the motors off, and fills in `robot`. Each of `options` has the form
  // "KEY=VALUE". The first is "source=PATH", with the path of the export or trajectory, and the
  // rest are the user's --option flags. Returns a pointer that the other functions receive as
  // `self`. On failure, returns NULL and writes the reason into `error`.
  void* (*open)(const char* const* options, int option_count, LandfallRobot* robot, char* error,
                size_t error_size);
  // Fetches the robot's newest readings, for the calls of `read` that follow. Returns 0 on success.
  // Any other value stops the robot.
  int (*receive)(void* self);
  // Copies the `size` values of one reading into `values`, and sets `age_s` to the time since they
  // were measured. `signal` is the name of an input, such as "joint_pos", "joint_vel",
  // "joint_torque", "base_quat", "base_ang_vel" or "command". Returns 0, or -1 if the driver has no
  // reading with this name and size.
  int (*read)(void* self, const char* signal, float* values, int size, double* age_s);
  // Sends one command to each joint. If `commands` is NULL, the motors have to stay off. Returns 0
  // on success. Any other value stops the robot.
  int (*write)(void* self, const LandfallMotorCommand* commands);
  // Disconnects, and leaves the robot in a state that is safe without further commands.
  void (*close)(void* self);
} LandfallDriver;

// The driver's entry point. The struct that it returns must stay valid until the process ends.
__attribute__((visibility("default"))) const LandfallDriver* landfall_driver(void);

#ifdef __cplusplus
}
#endif

#endif  // LANDFALL_DRIVER_H_

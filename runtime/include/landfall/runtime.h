// The C API that runs an exported policy on a robot, behind a safety layer. The safety layer is
// software on your computer, and no substitute for an emergency stop.
//
// Open the policy with landfall_open. Then, in every control period, call landfall_set_input for
// each input, call landfall_step, and send its commands to the motors. To end, call
// landfall_finish, keep stepping until the state is LANDFALL_STATE_STOPPED, and call
// landfall_close. A robot that must balance also needs landfall_stop, once you are supporting it.
//
// Values are in SI units: rad, rad/s and N m for a hinge, and m, m/s and N for a sliding joint.
// Quaternions are in the order w x y z. "Your order" of the joints is the order that you give in
// LandfallOptions.
//
// landfall_set_input, landfall_correct, landfall_step and landfall_infer allocate no memory, take
// no lock and make no system call. Only one thread at a time may use a runtime. The exceptions are
// landfall_finish and landfall_stop, which you may call from any thread, and from a signal handler.
//
// The runtime owns the strings and structs that it returns. Do not free them, or use them after
// landfall_close.
#ifndef LANDFALL_RUNTIME_H_
#define LANDFALL_RUNTIME_H_

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct LandfallRuntime LandfallRuntime;

// Whether a joint's target is a position, a velocity or a torque. LANDFALL_MODE_ACTUATOR is for a
// rotor or a similar actuator, which takes a control value and has no position.
typedef enum LandfallMode {
  LANDFALL_MODE_POSITION = 0,
  LANDFALL_MODE_VELOCITY = 1,
  LANDFALL_MODE_TORQUE = 2,
  LANDFALL_MODE_ACTUATOR = 3
} LandfallMode;

// One joint or actuator, with its servo's gains and its limits. A limit that the joint does not
// have is infinite.
typedef struct LandfallJoint {
  const char* name;
  LandfallMode mode;
  float kp;
  float kd;
  // The joint's position in the default pose, to which the soft start moves it.
  float default_position;
  // The range of the joint's position, or of an actuator's control value.
  float lower_limit;
  float upper_limit;
  float speed_limit;
  float torque_limit;
  // If above 0, training interpolated this joint's targets within its speed, acceleration and jerk
  // limits. Your servo loop has to do the same, which landfall_interpolate implements.
  float lookahead_s;
  float acceleration_limit;
  float jerk_limit;
  // If not 0, training assumed that the robot itself adds the torque that holds this joint against
  // gravity.
  int gravity_compensation;
  // Set these to 0. Later releases will put new fields here, because joints are passed in arrays
  // and so the struct's size cannot change.
  int reserved[8];  // NOLINT(modernize-avoid-c-arrays)
} LandfallJoint;

// What one servo is to do until the next step. With the measured position q and velocity dq, the
// servo has to apply kp * (position - q) + kd * (velocity - dq) + torque, clamped to plus or minus
// torque_limit. For an actuator, `torque` is the control value.
typedef struct LandfallMotorCommand {
  float position;
  float velocity;
  float torque;
  float kp;
  float kd;
  float torque_limit;
} LandfallMotorCommand;

// Describes one input, such as "joint_pos", that you supply through landfall_set_input.
typedef struct LandfallInput {
  const char* name;
  // The number of values.
  int size;
  const char* unit;
  // The frame or the order of the values. "joints" means one value for each joint, in your order,
  // without the actuators.
  const char* frame;
  // If not 0, the robot is stopped when this input is missing. If 0, the input is optional, and is
  // only written to the log.
  int required;
} LandfallInput;

// Describes one value of the input "command".
typedef struct LandfallCommandValue {
  // Not 0 if it is part of a velocity, and 0 if it is part of a goal.
  int is_velocity;
  // The range that the gate judged.
  float lower_limit;
  float upper_limit;
} LandfallCommandValue;

// The state of the safety layer, as landfall_step returns it.
typedef enum LandfallState {
  // The layer is checking the readings, or moving the robot to its default pose.
  LANDFALL_STATE_STARTING = 0,
  // The policy or your targets are in control, or the robot is coming to rest, as it does after
  // landfall_finish.
  LANDFALL_STATE_RUNNING = 1,
  // The robot is stopped until landfall_reset. Keep stepping and sending the commands: they put a
  // legged robot into damping mode, and brake an arm and hold it.
  LANDFALL_STATE_STOPPED = 2
} LandfallState;

// The state in more detail, as landfall_phase returns it.
typedef enum LandfallPhase {
  // The layer is waiting for consistent readings. Leave the motors off. If they were already on
  // before a landfall_reset, keep sending the commands, so that an arm goes on holding.
  LANDFALL_PHASE_CHECKING = 0,
  // The joints are moving slowly to the default pose. The motors have to be on from this phase.
  LANDFALL_PHASE_SOFT_START = 1,
  // The policy or your targets are in control.
  LANDFALL_PHASE_RUNNING = 2,
  // The robot is slowing down, lying down or landing. The next phase follows without a call from
  // you.
  LANDFALL_PHASE_COMING_TO_REST = 3,
  // The robot has come to rest, but would fall without power. Support it, and then call
  // landfall_stop.
  LANDFALL_PHASE_BALANCING = 4,
  // The same as LANDFALL_STATE_STOPPED.
  LANDFALL_PHASE_STOPPED = 5
} LandfallPhase;

// A description of your robot. landfall_open refuses a policy that was trained for a different one.
typedef struct LandfallDeclaration {
  // The joints and actuators, in your order. Their names replace `joint_names` in LandfallOptions.
  // Each joint's mode and gravity compensation must match the policy's. Where both the robot and
  // the policy have a limit, the tighter one applies. A limit of 0, or a range from 0 to 0, leaves
  // the policy's limit as it is. The gains and the default pose always come from the policy.
  const LandfallJoint* joints;
  int joint_count;
  // Not 0 if the base moves freely, as a legged robot's or a drone's does. It must match the
  // policy.
  int floating_base;
} LandfallDeclaration;

// Initialize this with LANDFALL_DEFAULT_OPTIONS, and then change the fields that you need.
typedef struct LandfallOptions {
  // The size of this struct, which lets later releases add fields. Leave it as it was initialized.
  size_t size;
  // The names of the joints and actuators, in the order in which your program passes readings and
  // takes commands. The list must have each of the policy's names once, and no other name. NULL
  // selects the policy's own order.
  const char* const* joint_names;
  int joint_count;
  // Multiplies the speed and torque limits, for cautious first trials. It must be above 0 and at
  // most 1.
  float limit_scale;
  // The shortest duration of the soft start, at most 600 s. A negative value keeps the export's.
  // So does a value below the export's, unless `dry_run` or `allow_unverified` is set.
  float soft_start_s;
  // The CSV file to which every step is logged, or NULL for no log. If the file exists, the earlier
  // log is kept as FILE.1, FILE.2 and so on.
  const char* log_path;
  // If not 0, landfall_step sleeps while the log's buffer is full. If 0, it drops that step's row.
  int log_waits;
  // The robot to check the policy against, or NULL for no check.
  const LandfallDeclaration* robot;
  // If not 0, every motor command is all zeros, the log is marked as a dry run, and the policy need
  // not have passed the gate.
  int dry_run;
  // If not 0, a policy that has not passed the gate may power the robot.
  int allow_unverified;
  // Further inputs that are only written to the log, such as a tracked object's pose, or NULL. Only
  // their names and sizes are read.
  const LandfallInput* recorded;
  int recorded_count;
} LandfallOptions;

#define LANDFALL_DEFAULT_OPTIONS \
  {sizeof(LandfallOptions), NULL, 0, 1.0f, -1.0f, NULL, 0, NULL, 0, 0, NULL, 0}

// Loads a policy. `path` is a folder that `landfall export` wrote, or the file policy.landfall in
// it. The file's checksum and golden steps are verified. The gate's verdict must be "passed",
// unless `dry_run` or `allow_unverified` is set. `options` may be NULL for the defaults.
//
// On failure, returns NULL and writes the reason into `error`, a buffer of `error_size` bytes.
LandfallRuntime* landfall_open(const char* path, const LandfallOptions* options, char* error,
                               size_t error_size);

// Opens the safety layer without a policy, for targets of your own. Supply them at every step as
// the input "joint_target", one for each entry of `joints`. Actuators must come last in `joints`.
// `period_s` is the control period. Failures are reported as in landfall_open.
LandfallRuntime* landfall_open_joints(const LandfallJoint* joints, int joint_count, double period_s,
                                      int floating_base, const LandfallOptions* options,
                                      char* error, size_t error_size);

// Finishes the log and frees the runtime, but does not stop the robot. Returns the number of rows
// that are missing from the log, for example because the disk was slow or full.
long landfall_close(LandfallRuntime* runtime);

// The interval at which you have to call landfall_step.
double landfall_control_period_s(const LandfallRuntime* runtime);
// The hash that identifies the policy's weights.
const char* landfall_weights_sha256(const LandfallRuntime* runtime);
// The gate's verdict on the policy: "passed", "passed with changes", "failed" or "not run".
const char* landfall_verdict(const LandfallRuntime* runtime);
// Not 0 if the policy is for a robot whose base moves freely.
int landfall_floating_base(const LandfallRuntime* runtime);
// The joints and actuators in your order. Their limits are the tighter of the policy's and the
// robot's, before `limit_scale` is applied. landfall_joint returns NULL if `index` is out of range.
int landfall_joint_count(const LandfallRuntime* runtime);
const LandfallJoint* landfall_joint(const LandfallRuntime* runtime, int index);
// The inputs that the policy and the safety layer read. landfall_input returns NULL if `index` is
// out of range.
int landfall_input_count(const LandfallRuntime* runtime);
const LandfallInput* landfall_input(const LandfallRuntime* runtime, int index);
// Returns NULL if the input "command" has no value with this index.
const LandfallCommandValue* landfall_command_value(const LandfallRuntime* runtime, int index);

// The policy's actions. Each has the name of the joint or actuator that it moves, or is one of
// "tool.x", "tool.y", "tool.z", "tool.turn_x", "tool.turn_y" and "tool.turn_z".
// landfall_action_name returns NULL if `index` is out of range.
int landfall_action_count(const LandfallRuntime* runtime);
const char* landfall_action_name(const LandfallRuntime* runtime, int index);

// Lets an operator take over for the next step only: `action` replaces the policy's action, except
// where it is NaN. It passes through the same controller and safety layer, and the log marks the
// step as corrected. It has no effect outside LANDFALL_PHASE_RUNNING. Returns 0, or -1 if `size` is
// not landfall_action_count or a value is infinite.
int landfall_correct(LandfallRuntime* runtime, const float* action, int size);

// Copies the `size` values of the input `name`, for the steps that follow. `time_s` is when the
// values were measured, on the same monotonic clock as landfall_step's `time_s`. Returns 0, or -1
// if there is no input with this name and size.
int landfall_set_input(LandfallRuntime* runtime, const char* name, const float* values, int size,
                       double time_s);

// Runs one control step. `time_s` is the present time on a monotonic clock. In every state, it
// fills `commands` with one command for each of the landfall_joint_count joints, in your order.
LandfallState landfall_step(LandfallRuntime* runtime, double time_s,
                            LandfallMotorCommand* commands);

LandfallPhase landfall_phase(const LandfallRuntime* runtime);

// Brings the robot to rest, which is the normal way to end. Over the next steps, a legged robot
// slows down and lies down, an arm brakes and holds its position, and a drone lands. A robot that
// must balance stays in LANDFALL_PHASE_BALANCING until you call landfall_stop.
void landfall_finish(LandfallRuntime* runtime);
// Stops the robot at once, from the next step on. A legged robot goes into damping mode, an arm
// brakes and holds its position, and a drone's rotors are cut, even in flight.
void landfall_stop(LandfallRuntime* runtime);
// Reports a danger that only your program can see, such as a hot motor. From the next step on, the
// robot stops at once, or comes to rest if `at_once` is 0. `rule` becomes landfall_stop_reason, so
// it must stay valid until landfall_close. `message` is copied.
void landfall_raise(LandfallRuntime* runtime, int at_once, const char* rule, const char* message);
// The name of the safety rule that stopped the robot or is bringing it to rest, or "" if there is
// none yet. It is "finished" after landfall_finish, and "requested" after landfall_stop. The other
// rules, which docs/safety.md describes, are "missing_input", "not_finite", "late_input",
// "late_step", "wrong_rate", "bad_orientation", "tilt", "position", "speed", "jump", "frozen",
// "imu", "start_pose", "workspace", "collision", "blocked" and "command".
const char* landfall_stop_reason(const LandfallRuntime* runtime);
// The reason for the stop as a sentence for the operator, with the measured values, or "".
const char* landfall_stop_message(const LandfallRuntime* runtime);
// A problem in the last step that did not stop the robot, such as a clamped command or an ignored
// goal, or "". A problem that persists is reported once, when it begins. Further out-of-range
// commands are reported at most once a second.
const char* landfall_warning(const LandfallRuntime* runtime);
// Clears the stop, the inputs and the policy's memory. Set every input again before the next step,
// which starts over by checking the readings. A soft start follows.
void landfall_reset(LandfallRuntime* runtime);

// Runs one step of the policy alone on the current inputs, with no safety layer and no log. It
// computes the same as policy.onnx, and writes one target for each joint, in your order. Do not
// drive a robot with it.
void landfall_infer(LandfallRuntime* runtime, float* targets);

// The state of one joint's interpolator, for a servo loop that runs faster than the policy.
// Initialize it with the joint's measured position, and with zero velocity and acceleration.
typedef struct LandfallSetpoint {
  double position;
  double velocity;
  double acceleration;
} LandfallSetpoint;

// Moves `setpoint` towards the position `target` for one servo period of `period_s`, within the
// joint's speed, acceleration and jerk limits.
void landfall_interpolate(const LandfallJoint* joint, double target, double period_s,
                          LandfallSetpoint* setpoint);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif  // LANDFALL_RUNTIME_H_

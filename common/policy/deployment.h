#pragma once

#include <string>
#include <vector>

#include "common/policy/policy.h"

namespace landfall::policy {

// The experiment's `safety`, resolved for its robot.
struct SafetySpec {
  float soft_start_s = 0;
  // The oldest that a step or the robot's own sensors may be, and that any other signal may.
  float step_timeout_s = 0;
  float signal_timeout_s = 0;
  // 0 for none.
  float max_tilt_rad = 0;
  // For the tool, if there is one, in the world frame.
  Vector workspace_low{};
  Vector workspace_high{};
  // It stops by going limp, with this multiple of kd. Otherwise it slows to a hold.
  bool floats = false;
  float damping_scale = 0;
  // By value of the input "command".
  std::vector<float> command_low;
  std::vector<float> command_high;
};

// What the runtime loads.
struct Deployment {
  Policy policy;
  SafetySpec safety;
  std::string weights_sha256;
  // "passed", "passed with changes", "failed" or "not run".
  std::string verdict;
  // The first steps of an episode, as a worker ran them: [steps, inputs] and [steps, targets].
  std::vector<float> golden_inputs;
  std::vector<float> golden_targets;
};

// Whether the policy gives the golden targets on this machine. If not, `error` says where.
bool PassesGoldenSteps(const Deployment& deployment, std::string& error);

}  // namespace landfall::policy

// The parsers that we wrote, each with what uses its result. They run in the root of the checkout.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace landfall::fuzz {

struct Target {
  std::string_view name;
  // Inputs that it accepts.
  std::vector<std::string> (*seeds)();
  // Whether the input was accepted. Whatever the input, it must return, and soon.
  bool (*accepts)(std::string_view input);
};

// What people write: experiments, expressions, logs, motion clips, stored starts, trajectories,
// URDFs and the metadata of other trainers.
std::vector<Target> WrittenTargets();
// What programs write: policies, exports, checkpoints, results and ONNX files. Any checksum is made
// good first.
std::vector<Target> StoredTargets();
// What the drivers read: servos' replies, Unitree's remote and motion switcher, calibrations, and
// the robot that a trajectory states.
std::vector<Target> DriverTargets();
// What sensors measure: the ground as points, a mesh or an image, and a frame of a gel.
std::vector<Target> MeasuredTargets();

inline std::vector<Target> Targets() {
  std::vector<Target> targets = WrittenTargets();
  for (const Target& target : StoredTargets()) targets.push_back(target);
  for (const Target& target : DriverTargets()) targets.push_back(target);
  for (const Target& target : MeasuredTargets()) targets.push_back(target);
  return targets;
}

}  // namespace landfall::fuzz

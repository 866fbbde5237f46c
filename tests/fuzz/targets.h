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
// What a URDF names: packages and meshes.
std::vector<Target> MeshTargets();
// What programs write: policies, exports, checkpoints, results, verdicts, manifests and ONNX files,
// also as release 0.1 wrote them. Any checksum is made good first.
std::vector<Target> StoredTargets();
// What a learner hears from replicas and clients, and what a replica hears from it.
std::vector<Target> StreamTargets();
// What the drivers read: servos' replies, Unitree's remote and motion switcher, calibrations, an
// export's description, and the robot that a trajectory states.
std::vector<Target> DriverTargets();
// What the drivers of ROS 2 and Unitree take from DDS. It is empty if they are not built.
std::vector<Target> DdsTargets();
// What an operator does with a gamepad or the keys.
std::vector<Target> OperatorTargets();
// What sensors measure: the ground as points, a mesh or an image, an object's scan, and the frames
// of a gel and of a depth camera.
std::vector<Target> MeasuredTargets();

inline std::vector<Target> Targets() {
  std::vector<Target> targets;
  for (const auto group : {WrittenTargets, MeshTargets, StoredTargets, StreamTargets, DriverTargets,
                           DdsTargets, OperatorTargets, MeasuredTargets}) {
    for (const Target& target : group()) targets.push_back(target);
  }
  return targets;
}

}  // namespace landfall::fuzz

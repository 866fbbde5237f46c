#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/drive/driver.h"
#include "runtime/drive/loop.h"
#include "runtime/drive/trajectory.h"

namespace landfall::drive {

// Where each of the runtime's inputs comes from.
class Inputs {
 public:
  // `trajectory` is null for a policy. All but `options` must outlive it. Throws BadInput if a
  // required input comes from nowhere.
  Inputs(const Options& options, LandfallRuntime* runtime, Driver& driver,
         const Trajectory* trajectory);

  // Sets every input for the step at `time_s`. `steered` is the operator's command, or empty.
  void Set(double time_s, double running_s, std::span<const float> steered);

 private:
  struct Input {
    const char* name;
    std::vector<float> values;
    enum class Source : uint8_t { kRobot, kUser, kTrajectory } source = Source::kRobot;
  };

  LandfallRuntime* runtime_;
  Driver& driver_;
  const Trajectory* trajectory_;
  std::vector<Input> inputs_;
};

}  // namespace landfall::drive

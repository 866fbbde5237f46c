#pragma once

#include <span>
#include <string>
#include <vector>

namespace landfall::starter {

// The parts of an experiment file that depend on the robot, as YAML.
struct Draft {
  // The lines under `robot` that follow its model, and the sections after it.
  std::string robot;
  std::string rest;
  // For the user.
  std::vector<std::string> found;
};

// Quoted if YAML needs that.
std::string Name(const std::string& name);
// To three digits.
std::string Figure(double value);
// On one line if it is short. A long one's further lines are indented by 6.
std::string List(std::span<const std::string> names);
// One figure if all are the same, or else a mapping, wrapped likewise.
std::string ByName(std::span<const std::string> names, std::span<const double> values);

}  // namespace landfall::starter

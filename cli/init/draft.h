#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace landfall::init {

// The parts of an experiment file that depend on the robot, as YAML.
struct Draft {
  // The lines under `robot` that follow its model, and the sections after it.
  std::string robot;
  std::string rest;
  // For the user.
  std::vector<std::string> found;
  // Whether Tuning::stiffness changes anything.
  bool derives_gains = false;
  // Of a walker's base, before it sags. 0 for an arm.
  double height_m = 0;
};

// What trying a draft out can ask of the next.
struct Tuning {
  // Times the gains that follow from the robot's size.
  double stiffness = 1;
  // Set if the task's own is too long.
  std::optional<double> timestep_ms;
  // No gains hold the pose: a walker has to balance, and an arm needs its weight borne.
  bool gives_way = false;
  bool hardens_contacts = false;
};

using Drafter = std::function<Draft(const Tuning&)>;

// Stands for a joint's figure that the file leaves out, so that the model's own counts.
inline constexpr double kUnstated = std::numeric_limits<double>::quiet_NaN();

// Quoted if YAML needs that.
std::string Name(const std::string& name);
// To three digits.
std::string Figure(double value);
// On one line if it is short. A long one's further lines are indented by 6.
std::string List(std::span<const std::string> names);
// One figure if all are the same, or else a mapping, wrapped likewise.
std::string ByName(std::span<const std::string> names, std::span<const double> values,
                   std::string (*write)(double) = Figure);
// The line of a key under `robot`, or nothing if all its values are kUnstated.
std::string RobotKey(std::string_view key, std::span<const std::string> names,
                     std::span<const double> values, std::string_view comment = "");

}  // namespace landfall::init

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
  // The shipped task that the experiment extends, such as "walk".
  std::string task;
  // `robot` holds the lines that follow the key robot.model, and `rest` the later sections.
  std::string robot;
  std::string rest;
  // What was found in the model, as lines to print for the user.
  std::vector<std::string> found;
  // Whether Tuning::stiffness changes anything.
  bool derives_gains = false;
  bool guesses_limits = false;
  // The height of a walker's base before it sags under its weight. 0 for an arm.
  double height_m = 0;
};

// The adjustments that simulating one draft asks of the next draft.
struct Tuning {
  // A factor on the gains that are derived from the robot's size.
  double stiffness = 1;
  // Set if the task's own timestep is too long for the gains.
  std::optional<double> timestep_ms;
  // Set if no gains hold the default pose. A walker then has to balance, and an arm needs gravity
  // compensation.
  bool cannot_hold_pose = false;
  bool hardens_contacts = false;
  // Cleared if the robot's two sides turn out not to be mirror images.
  bool tries_symmetry = true;
};

using Drafter = std::function<Draft(const Tuning&)>;

// Marks a joint's value that the experiment file leaves out, so that the model's value applies.
inline constexpr double kUnstated = std::numeric_limits<double>::quiet_NaN();

// A name as a YAML scalar, quoted if necessary.
std::string Name(const std::string& name);
// A number with three significant digits, or as a whole number from 100 on.
std::string ShortNumber(double value);
// A YAML list of names. A long list wraps, with its later lines indented by 6.
std::string List(std::span<const std::string> names);
// One number if all values are equal, and otherwise a YAML mapping by name, wrapped like List.
std::string ByName(std::span<const std::string> names, std::span<const double> values,
                   std::string (*write)(double) = ShortNumber);
// Adds `robot.mirror` and a symmetric network, if the usual words for the two sides turn each of
// the `left` names into one of the `right`.
void AddSymmetry(std::span<const std::string> left, std::span<const std::string> right,
                 const Tuning& tuning, Draft& draft);
// The line of a key under `robot`, or nothing if all its values are kUnstated.
std::string RobotKey(std::string_view key, std::span<const std::string> names,
                     std::span<const double> values, std::string_view comment = "");

// Whether any of the values is not kUnstated.
bool IsAnyStated(std::span<const double> values);

}  // namespace landfall::init

#include "runtime/drive/inputs.h"

#include <algorithm>
#include <string>
#include <utility>

#include "runtime/drive/error.h"

namespace landfall::drive {

Inputs::Inputs(const Options& options, LandfallRuntime* runtime, Driver& driver,
               const Trajectory* trajectory)
    : runtime_(runtime), driver_(driver), trajectory_(trajectory) {
  if (!driver.Receive())
    throw BadInput(options.driver + " receives nothing from the robot" +
                   (driver.fault().empty() ? "" : ": " + driver.fault()));
  const bool user_commands = !options.command.empty() || !options.steer.empty();
  bool takes_command = false;
  for (int i = 0; const LandfallInput* wanted = landfall_input(runtime, i); ++i) {
    const std::string name = wanted->name;
    const std::string form = std::to_string(wanted->size) + " values" +
                             (wanted->frame[0] != 0 ? std::string(" (") + wanted->frame + ")" : "");
    Input input{wanted->name, std::vector<float>(wanted->size)};
    if (double age_s = 0; trajectory != nullptr && name == "joint_target") {
      input.source = Input::Source::kTrajectory;
    } else if (name == "command" && user_commands) {
      if (!options.command.empty() && options.command.size() != input.values.size())
        throw BadInput("--command takes " + form);
      std::ranges::copy(options.command, input.values.begin());
      input.source = Input::Source::kUser;
      takes_command = true;
    } else if (!driver.Read(wanted->name, input.values, age_s)) {
      if (wanted->required == 0 &&
          std::ranges::count(options.recorded, name, &std::pair<std::string, int>::first) == 0)
        continue;
      std::string message = options.driver;
      throw BadInput(message.append(" does not supply the input ")
                         .append(name)
                         .append(", which has ")
                         .append(form)
                         .append(name == "command" ? "; give --command or --steer" : ""));
    }
    inputs_.push_back(std::move(input));
  }
  if (user_commands && !takes_command)
    throw BadInput((options.steer.empty() ? "--command: " : "--steer: ") + options.source +
                   " has no command input; leave the flag out");
}

void Inputs::Set(double time_s, double running_s, std::span<const float> steered) {
  for (Input& input : inputs_) {
    double age_s = 0;
    if (input.source == Input::Source::kTrajectory) trajectory_->At(running_s, input.values);
    if (input.source == Input::Source::kUser) std::ranges::copy(steered, input.values.begin());
    // If a read fails, the input keeps its last value and ages, until the safety layer stops the
    // robot.
    if (input.source == Input::Source::kRobot && !driver_.Read(input.name, input.values, age_s))
      continue;
    landfall_set_input(runtime_, input.name, input.values.data(),
                       static_cast<int>(input.values.size()), time_s - age_s);
  }
}

}  // namespace landfall::drive

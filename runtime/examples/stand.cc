// Steps an exported policy for a stand-in robot whose joints follow their targets, and times the
// steps.
//   c++ -std=c++20 stand.cc $(pkg-config --cflags --libs landfall) && ./a.out EXPORT [COMMAND...]
#include <landfall/runtime.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

int main(int argc, char** argv) {
  // A program for a real robot also sets `options.robot` to the robot's joints and their limits.
  LandfallOptions options = LANDFALL_DEFAULT_OPTIONS;
  // These two settings are safe only because no motor gets the commands. A program for a real robot
  // leaves both at their defaults.
  options.soft_start_s = 0;
  options.allow_unverified = 1;
  std::array<char, 512> error{};
  LandfallRuntime* runtime =
      landfall_open(argc > 1 ? argv[1] : ".", &options, error.data(), error.size());
  if (runtime == nullptr) {
    std::fprintf(stderr, "error: %s\n", error.data());
    return 2;
  }

  std::vector<std::vector<float>> readings;
  int positions = -1;
  for (int i = 0; i < landfall_input_count(runtime); ++i) {
    const std::string_view name = landfall_input(runtime, i)->name;
    std::vector<float>& values = readings.emplace_back(landfall_input(runtime, i)->size);
    if (name == "joint_pos") positions = i;
    if (name == "base_quat") values[0] = 1;
    for (int k = 0; name == "joint_pos" && k < std::ssize(values); ++k)
      values[k] = landfall_joint(runtime, k)->default_position;
    for (int k = 0; name == "command" && k < std::ssize(values) && k + 2 < argc; ++k)
      values[k] = std::strtof(argv[k + 2], nullptr);
  }

  std::vector<LandfallMotorCommand> commands(landfall_joint_count(runtime));
  std::vector<double> microseconds;
  LandfallState state = LANDFALL_STATE_STARTING;
  for (int step = 0; step < 10000 && state != LANDFALL_STATE_STOPPED; ++step) {
    const double time_s = step * landfall_control_period_s(runtime);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < std::ssize(readings); ++i) {
      const LandfallInput* input = landfall_input(runtime, i);
      landfall_set_input(runtime, input->name, readings[i].data(), input->size, time_s);
    }
    state = landfall_step(runtime, time_s, commands.data());
    microseconds.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
            .count());
    for (size_t k = 0; positions >= 0 && k < readings[positions].size(); ++k) {
      if (commands[k].kp > 0)
        readings[positions][k] = std::lerp(readings[positions][k], commands[k].position, 0.1F);
    }
  }

  std::ranges::sort(microseconds);
  std::printf("%zu steps: median %.2f us, p99 %.2f us\n", microseconds.size(),
              microseconds[microseconds.size() / 2], microseconds[microseconds.size() * 99 / 100]);
  if (state == LANDFALL_STATE_STOPPED) std::printf("stopped: %s\n", landfall_stop_message(runtime));
  landfall_close(runtime);
  return state == LANDFALL_STATE_STOPPED ? 1 : 0;
}

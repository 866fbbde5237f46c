#include "runtime/drive/operator.h"

#include <fcntl.h>
#include <linux/joystick.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "runtime/drive/error.h"
#include "runtime/drive/stick.h"

namespace landfall::drive {
namespace {

constexpr char kEscapeKey = 27;
constexpr float kFullDeflection = 32767;

Steering SteeringFor(const Options& options, const LandfallRuntime* runtime) {
  if (options.steer.empty()) return {{}, {}};
  const std::vector<LandfallCommandValue> values = CommandValuesOf(runtime);
  // A position has 3 values, and a pose has 7.
  if (values.size() != 3 && (values.size() != 7 || values[0].is_velocity != 0))
    throw BadInput("--steer: the command of " + options.source +
                   " must be one velocity, one position or one pose");
  if (values[0].is_velocity == 0 && options.command.empty())
    throw BadInput("--steer moves a goal from where --command puts it; give that too");
  return {values, options.command};
}

std::optional<Takeover> TakeoverFor(const Options& options, const LandfallRuntime* runtime) {
  if (options.correct.empty()) return std::nullopt;
  if (!options.steer.empty() && options.steer != options.correct)
    throw BadInput("--steer and --correct must name the same device");
  std::vector<std::string> actions;
  for (int i = 0; const char* name = landfall_action_name(runtime, i); ++i)
    actions.emplace_back(name);
  if (actions.empty() || actions[0] != "tool.x")
    throw BadInput("--correct needs a policy whose actions move a tool, and those of " +
                   options.source +
                   " do not; your own program can correct any policy with landfall_correct");
  if (std::ranges::count_if(actions, [](const auto& name) { return !name.starts_with("tool."); }) >
      1)
    throw BadInput("--correct can move a tool and a gripper, and " + options.source +
                   " drives more than that; your own program can correct it with landfall_correct");
  return Takeover(actions);
}

bool IsInForeground() { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

}  // namespace

Operator::Operator(const Options& options, const LandfallRuntime* runtime, Progress& progress)
    : progress_(progress),
      steering_(SteeringFor(options, runtime)),
      takeover_(TakeoverFor(options, runtime)),
      uses_keys_(options.steer == "keyboard" || options.correct == "keyboard") {
  const std::string flag = takeover_ ? "--correct" : "--steer";
  if (const std::string& device = takeover_ ? options.correct : options.steer;
      !uses_keys_ && !device.empty()) {
    const std::string path = device == "gamepad" ? "/dev/input/js0" : device;
    gamepad_ = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (gamepad_ < 0)
      throw BadInput(flag + ": cannot open the gamepad " + path + ": " + std::strerror(errno) +
                     "; give keyboard, gamepad or a joystick's device");
  }
  if (termios settings{}; IsInForeground() && tcgetattr(STDIN_FILENO, &settings) == 0) {
    terminal_ = settings;
    settings.c_lflag &= ~(ICANON | ECHO);
    tcsetattr(STDIN_FILENO, TCSANOW, &settings);
    // Keys that were typed before the start must not move the robot.
    if (uses_keys_) tcflush(STDIN_FILENO, TCIFLUSH);
    progress_.Say("1, 2 and 3 mark the trial as a success, a failure or an intervention");
  } else if (uses_keys_) {
    throw BadInput(flag + " keyboard needs a terminal, with landfall-drive in its foreground");
  }
  if (options.steer == "keyboard")
    progress_.Say("W and S, A and D, Q and E steer; space sets a velocity to zero");
  if (!takeover_) return;
  progress_.Say(uses_keys_ ? "T takes over and gives back; then W and S, A and D, Q and E move"
                           : "hold the left bumper to take over; then the sticks move");
  const std::string last = landfall_action_name(runtime, landfall_action_count(runtime) - 1);
  if (!last.starts_with("tool."))
    progress_.Say(
        ((uses_keys_ ? "G moves " : "the right bumper moves ") + last + " from end to end")
            .c_str());
}

Operator::~Operator() {
  if (terminal_) tcsetattr(STDIN_FILENO, TCSANOW, &*terminal_);
  if (gamepad_ >= 0) close(gamepad_);
}

void Operator::Poll(double period_s, bool is_running) {
  if (terminal_) PollKeys();
  if (gamepad_ >= 0) PollGamepad();
  if (takeover_ && is_lost_) takeover_->GiveBack();
  const bool had_taken_over = !correction_.empty();
  correction_ = {};
  if (takeover_ && is_running) correction_ = takeover_->Action(steering_.sticks(), period_s);
  if (is_running && had_taken_over == correction_.empty())
    progress_.Say(had_taken_over ? "the policy has the robot" : "you have the robot");
  if (gamepad_ >= 0 && correction_.empty()) steering_.FollowSticks(period_s);
}

void Operator::PollKeys() {
  pollfd waited{.fd = STDIN_FILENO, .events = POLLIN};
  if (poll(&waited, 1, 0) <= 0) return;
  std::array<char, 64> keys{};
  const ssize_t count = read(STDIN_FILENO, keys.data(), keys.size());
  if (count <= 0) {
    is_lost_ = is_lost_ || uses_keys_;
    return;
  }
  // A special key comes as one sequence, which ends in a letter or a tilde. An arrow's ends in A or
  // D.
  bool is_in_sequence = false;
  for (const char key : std::span(keys).first(count)) {
    if (key == kEscapeKey || is_in_sequence) {
      is_in_sequence =
          key == 'O' || (key != '~' && std::isalpha(static_cast<unsigned char>(key)) == 0);
    } else if (uses_keys_ && takeover_ && takeover_->Press(key)) {
      continue;
    } else if (uses_keys_ || std::isdigit(static_cast<unsigned char>(key)) != 0) {
      Grant(steering_.Press(key));
    }
  }
  if (!uses_keys_ || command().empty()) return;
  std::array<char, 80> line{};
  std::snprintf(line.data(), line.size(), "command %.2f, %.2f, %.2f", command()[0], command()[1],
                command()[2]);
  progress_.Say(line.data());
}

void Operator::PollGamepad() {
  std::array<js_event, 64> events{};
  const ssize_t bytes = read(gamepad_, events.data(), sizeof(events));
  if (bytes <= 0) {
    is_lost_ = is_lost_ || bytes == 0 || errno != EAGAIN;
    return;
  }
  for (const js_event& event : std::span(events).first(bytes / sizeof(js_event))) {
    if ((event.type & JS_EVENT_AXIS) != 0)
      steering_.MoveAxis(event.number, static_cast<float>(event.value) / kFullDeflection,
                         (event.type & JS_EVENT_INIT) != 0);
    if ((event.type & JS_EVENT_BUTTON) == 0 ||
        (takeover_ && takeover_->SetButton(event.number, event.value != 0)))
      continue;
    if (event.value != 0) Grant(Steering::PressButton(event.number));
  }
}

void Operator::Grant(Steering::Wish wish) {
  using Wish = Steering::Wish;
  wants_finish_ = wants_finish_ || wish == Wish::kFinish;
  wants_stop_ = wants_stop_ || wish == Wish::kStop;
  if (wish < Wish::kSuccess) return;
  mark_ = wish == Wish::kSuccess ? "success" : wish == Wish::kFailure ? "failure" : "intervention";
  std::array<char, 80> line{};
  std::snprintf(line.data(), line.size(), "outcome: %s", mark_);
  progress_.Say(line.data());
}

}  // namespace landfall::drive

#pragma once

#include <termios.h>

#include <optional>
#include <span>
#include <string>

#include "runtime/drive/loop.h"
#include "runtime/drive/progress.h"
#include "runtime/drive/steering.h"
#include "runtime/drive/takeover.h"

namespace landfall::drive {

// The person at the keyboard or the gamepad. Keys mark the trial whenever standard input is a
// terminal in the foreground, steer only under --steer, and take over only under --correct.
class Operator {
 public:
  // Throws BadInput.
  Operator(const Options& options, const LandfallRuntime* runtime, Progress& progress);
  // Gives the terminal its settings back.
  ~Operator();
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;

  // Takes what has happened since the last control step. It never blocks. A takeover has effect
  // only while the policy `is_running`.
  void Poll(double period_s, bool is_running);

  [[nodiscard]] std::span<const float> command() const { return steering_.command(); }
  // The action that replaces the policy's in this step, or none.
  [[nodiscard]] std::span<const float> correction() const { return correction_; }
  // Whether the keyboard or the gamepad that steers or corrects has gone.
  [[nodiscard]] bool is_lost() const { return is_lost_; }
  [[nodiscard]] bool wants_finish() const { return wants_finish_; }
  [[nodiscard]] bool wants_stop() const { return wants_stop_; }
  // The last mark: "success", "failure", "intervention" or "".
  [[nodiscard]] const char* mark() const { return mark_; }

 private:
  void PollKeys();
  void PollGamepad();
  void Grant(Steering::Wish wish);

  Progress& progress_;
  Steering steering_;
  std::optional<Takeover> takeover_;
  std::span<const float> correction_;
  // Whether the keyboard is the device of --steer or --correct.
  bool uses_keys_;
  // What the terminal's settings were, if keys are read.
  std::optional<termios> terminal_;
  int gamepad_ = -1;
  bool is_lost_ = false;
  bool wants_finish_ = false;
  bool wants_stop_ = false;
  const char* mark_ = "";
};

}  // namespace landfall::drive

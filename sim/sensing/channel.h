#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/random.h"

namespace landfall::sim {

// A channel carries one signal between the robot and the controller. The first channel carries the
// targets. The channels of the experiment's own measurable signals follow those named here.
inline constexpr std::array<std::string_view, 5> kChannelNames = {
    "action", "joint_pos", "joint_vel", "base_ang_vel", "base_quat"};

// One episode's settings of a channel. All zeros mean no delay and no loss.
struct Channel {
  double latency_s;
  // Each message has a further delay, uniform from 0 to this.
  double jitter_s;
  // The chance that a message is lost.
  double loss;
  // Multiplies the delay that each message draws from the histogram.
  double histogram_scale;
  // A sensor samples only this often.
  double sample_period_s;
};

// What all episodes' settings of a channel have in common.
struct ChannelSpec {
  struct Bin {
    double delay_s;
    // The shares add up to 1.
    double share;
  };

  [[nodiscard]] double DrawDelay(const Channel& channel, Random& random) const;

  std::string name;
  bool is_camera = false;
  bool is_gel = false;

  bool is_randomized = false;
  // The oldest that a value can be when it is used.
  double max_age_s = 0;
  std::vector<Bin> histogram;
};

}  // namespace landfall::sim

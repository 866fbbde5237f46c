// Statistics of the error between a replay and its log, for comparison with the size of the motion.
#pragma once

#include <vector>

#include "transfer/replay/window.h"

namespace landfall::transfer {

// For each window, a prediction of Window::measured.
using Predictions = std::vector<std::vector<double>>;

// The error statistics of one channel.
struct Residual {
  // The RMS error that the sensor's noise does not account for.
  double error = 0;
  // The standard deviation of the measurements.
  double motion = 0;
  // The shares of the squared error that fall in the worst tenth of the samples, and in the samples
  // where the joint is at an end of its travel while the replay goes beyond that end.
  double share_in_bursts = 0;
  double share_at_a_stop = 0;
  // The mean of the replay minus the measurements.
  double bias = 0;
  // The linear regression of the measurements on the replay. Both are 1 where the two agree.
  double slope = 1;
  double correlation = 0;
};

// Returns a residual for each channel of this kind, in the channels' order.
std::vector<Residual> ResidualsOf(const Evidence& evidence, const Predictions& predicted,
                                  Channel::Kind kind);

// The residuals of the first kind of channel: the joint positions, or the gyro if the robot has no
// joints.
std::vector<Residual> ResidualsOf(const Evidence& evidence, const Predictions& predicted);

// The root mean square of one field over the residuals.
double Overall(const std::vector<Residual>& residuals, double Residual::* field);

}  // namespace landfall::transfer

#include "task/expression/functions.h"

#include <mujoco/mujoco.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <numbers>
#include <numeric>

namespace landfall::task::expression {

namespace {

// The largest value if `sign` is 1, or the smallest if it is -1. Any NaN is returned, so that it
// ends the episode.
double Extreme(std::span<const double> values, double sign) {
  double extreme = values[0];
  for (const double value : values) {
    if (sign * value > sign * extreme || std::isnan(value)) extreme = value;
  }
  return extreme;
}

using In = Function::In;

std::vector<Function> Reductions() {
  return {
      {"sum",
       "v",
       "The sum of the elements.",
       {0},
       1,
       [](In v, In, double* out) { *out = std::accumulate(v.begin(), v.end(), 0.0); }},
      {"mean",
       "v",
       "The mean of the elements.",
       {0},
       1,
       [](In v, In, double* out) {
         *out = std::accumulate(v.begin(), v.end(), 0.0) / static_cast<double>(v.size());
       }},
      {"norm",
       "v",
       "The Euclidean length.",
       {0},
       1,
       [](In v, In, double* out) {
         *out = std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
       }},
      {"largest",
       "v",
       "The greatest element.",
       {0},
       1,
       [](In v, In, double* out) { *out = Extreme(v, 1); }},
      {"smallest",
       "v",
       "The least element.",
       {0},
       1,
       [](In v, In, double* out) { *out = Extreme(v, -1); }},
  };
}

std::vector<Function> Geometry() {
  return {
      {"cross",
       "a, b",
       "The cross product.",
       {3, 3},
       3,
       [](In a, In b, double* out) { mju_cross(out, a.data(), b.data()); }},
      {"angle",
       "p, q",
       "The angle between two orientations, in rad.",
       {4, 4},
       1,
       [](In p, In q, double* out) {
         std::array<mjtNum, 3> turn{};
         mju_subQuat(turn.data(), p.data(), q.data());
         *out = mju_norm3(turn.data());
       }},
      {"wrap_angle",
       "a",
       "The angle within -pi to pi that points the same way as a, in rad.",
       {1},
       1,
       [](In a, In, double* out) { *out = std::remainder(a[0], 2 * std::numbers::pi); }},
      {"heading_of",
       "q",
       "The angle from the world's x axis to the x axis of the orientation q, about the vertical, "
       "in rad.",
       {4},
       1,
       [](In q, In, double* out) {
         *out = std::atan2(2 * (q[0] * q[3] + q[1] * q[2]),
                           q[0] * q[0] + q[1] * q[1] - q[2] * q[2] - q[3] * q[3]);
       }},
      {"rotate",
       "q, v",
       "Rotates v from the frame with the orientation q into the world frame.",
       {4, 3},
       3,
       [](In q, In v, double* out) { mju_rotVecQuat(out, v.data(), q.data()); }},
      {"unrotate",
       "q, v",
       "Rotates v from the world frame into the frame with the orientation q.",
       {4, 3},
       3,
       [](In q, In v, double* out) {
         const std::array<mjtNum, 4> back = {q[0], -q[1], -q[2], -q[3]};
         mju_rotVecQuat(out, v.data(), back.data());
       }},
  };
}

}  // namespace

const std::vector<Function>& Functions() {
  static const auto& functions = *new std::vector([] {
    std::vector<Function> all = Reductions();
    std::ranges::move(Geometry(), std::back_inserter(all));
    return all;
  }());
  return functions;
}

}  // namespace landfall::task::expression

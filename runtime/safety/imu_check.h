#pragma once

#include <array>
#include <span>

#include "policy/graph/pose.h"
#include "runtime/safety/finding.h"

namespace landfall::runtime {

// Detects a miswired IMU by comparing the gyro with the rotation of the quaternion. Both are
// integrated into angles that decay over time, because differentiating a noisy quaternion gives
// only noise. A finding is raised only if a known wiring fault explains the angles far better than
// correct wiring does, so neither noise nor a robot at rest raises one.
class ImuCheck {
 public:
  void Add(double elapsed_s, std::span<const float> quaternion, std::span<const float> gyro,
           Finding& finding);

 private:
  using Angles = std::array<double, 3>;

  // The body's recent rotation about its own axes, for one order of the quaternion's values.
  struct RotationHistory {
    void Add(const policy::Quaternion& orientation, double decay);

    policy::Quaternion last{};
    double readings = 0;
    Angles angles{};
    // Exponentially decaying sums of the squared angles, and of their products with each of the
    // gyro's angles.
    Angles squares{};
    std::array<Angles, 3> with_gyro{};
  };

  // The sum of squared errors under the hypothesis that the quaternion's angle about `axis` is
  // `sign` times the gyro's angle about `source`.
  [[nodiscard]] double Error(const RotationHistory& history, int axis, int source, int sign) const;
  [[nodiscard]] double TotalError(const RotationHistory& history) const;
  void Judge(Finding& finding) const;

  RotationHistory as_given_;
  // The rotation if the quaternion's values are read in the order x y z w.
  RotationHistory reordered_;
  Angles last_rate_{};
  Angles gyro_angles_{};
  std::array<Angles, 3> gyro_products_{};
  // The effective number of readings in the decaying sums.
  double count_ = 0;
};

}  // namespace landfall::runtime

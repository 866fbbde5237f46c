#pragma once

#include <array>
#include <span>

#include "policy/graph/pose.h"
#include "runtime/safety/finding.h"

namespace landfall::runtime {

// Holds the gyro to the turning of the quaternion. Both are summed into angles that fade, since the
// rate of a noisy quaternion is all noise. It raises a finding only if a known wiring fault
// explains the angles far better than sound wiring does, so noise and a robot at rest raise none.
class ImuCheck {
 public:
  void Add(double elapsed_s, std::span<const float> quaternion, std::span<const float> gyro,
           Finding& finding);

 private:
  using Angles = std::array<double, 3>;

  // How the body has lately turned about its own axes, by one way of reading the quaternion.
  struct Turning {
    void Add(const policy::Quaternion& orientation, double kept);

    policy::Quaternion last{};
    double readings = 0;
    Angles angles{};
    // Fading sums of the squared angles, and of their products with each of the gyro's.
    Angles squares{};
    std::array<Angles, 3> with_gyro{};
  };

  // The squared error if the quaternion's `axis` is `sign` times the gyro's `source`.
  [[nodiscard]] double Error(const Turning& turning, int axis, int source, int sign) const;
  [[nodiscard]] double TotalError(const Turning& turning) const;
  void Judge(Finding& finding) const;

  Turning as_given_;
  // With the values taken as x y z w.
  Turning reordered_;
  Angles last_rate_{};
  Angles gyro_angles_{};
  std::array<Angles, 3> gyro_products_{};
  // The fading count of the readings in the sums.
  double count_ = 0;
};

}  // namespace landfall::runtime

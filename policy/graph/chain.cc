#include "policy/graph/chain.h"

#include <algorithm>

namespace landfall::policy {

// Each joint moves all that follows it about its own axis, as the joints before it have placed
// that.
Chain::Chain(const ToolSpec& spec, std::span<const float> positions) : size_(spec.links.size()) {
  Pose moved;
  const auto place = [&moved](const Vector& point) {
    return Sum(moved.position, Rotated(moved.orientation, point));
  };
  std::array<Vector, kLongestChain> anchors{};
  std::array<Vector, kLongestChain> axes{};
  for (size_t i = 0; i < size_; ++i) {
    const ToolSpec::Link& link = spec.links[i];
    const float travel = positions[link.joint] - link.reference;
    anchors[i] = place(link.anchor);
    axes[i] = Rotated(moved.orientation, link.axis);
    if (link.slides) {
      moved.position = Sum(moved.position, Scaled(axes[i], travel));
    } else {
      const Vector half = Scaled(link.axis, std::sin(travel / 2));
      moved.orientation =
          Product(moved.orientation, {std::cos(travel / 2), half[0], half[1], half[2]});
      moved.position = Difference(anchors[i], Rotated(moved.orientation, link.anchor));
    }
    motions_[i] = moved;
  }
  tool_ = {place(spec.pose.position), Product(moved.orientation, spec.pose.orientation)};
  for (size_t i = 0; i < size_; ++i) {
    const bool slides = spec.links[i].slides;
    std::ranges::copy(slides ? axes[i] : Cross(axes[i], Difference(tool_.position, anchors[i])),
                      jacobian_[i].begin());
    if (!slides) std::ranges::copy(axes[i], jacobian_[i].begin() + 3);
  }
}

// change = wish + J^T (J J^T + damping^2)^-1 (motion - J wish)
Chain::Change Chain::Solve(std::span<const float> motion, float damping, const Change& wish) const {
  const size_t rows = motion.size();
  // The right-hand side is the last column.
  std::array<std::array<double, 7>, 6> system{};
  for (size_t row = 0; row < rows; ++row) {
    system[row][row] = damping * damping;
    system[row][6] = motion[row];
    for (size_t link = 0; link < size_; ++link) {
      const double entry = jacobian_[link][row];
      system[row][6] -= entry * wish[link];
      for (size_t column = 0; column < rows; ++column)
        system[row][column] += entry * jacobian_[link][column];
    }
  }
  // The matrix is positive definite, so elimination needs no pivoting.
  for (size_t pivot = 0; pivot < rows; ++pivot) {
    for (size_t row = 0; row < rows; ++row) {
      if (row == pivot) continue;
      const double factor = system[row][pivot] / system[pivot][pivot];
      for (size_t column = pivot; column < 7; ++column)
        system[row][column] -= factor * system[pivot][column];
    }
  }
  Change change = wish;
  for (size_t row = 0; row < rows; ++row) {
    const auto pull = static_cast<float>(system[row][6] / system[row][row]);
    for (size_t link = 0; link < size_; ++link) change[link] += jacobian_[link][row] * pull;
  }
  return change;
}

}  // namespace landfall::policy

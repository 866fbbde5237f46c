#pragma once

#include <array>
#include <span>
#include <vector>

#include "policy/graph/pose.h"

namespace landfall::policy {

inline constexpr size_t kLongestChain = 16;

// The way from the world to an arm's tool, as it is with each joint at its `reference`.
struct ToolSpec {
  struct Link {
    // Among the controller's joints.
    int joint = 0;
    bool slides = false;
    float reference = 0;
    // In the world frame.
    Vector anchor{};
    Vector axis{};

    bool operator==(const Link&) const = default;
  };

  // From the base outwards. Empty if there is no tool.
  std::vector<Link> links;
  Pose pose;

  bool operator==(const ToolSpec&) const = default;
};

// An arm in one pose. It allocates nothing.
class Chain {
 public:
  // `positions` are by the controller's joint. `spec` must outlive it.
  Chain(const ToolSpec& spec, std::span<const float> positions);

  [[nodiscard]] const Pose& tool() const { return tool_; }

  // By link. Damped least squares for the tool's `motion`: a shift, and then a turn unless it has
  // only 3 values. Of the `wish`, it adds the part that does not move the tool.
  using Change = std::array<float, kLongestChain>;
  [[nodiscard]] Change Solve(std::span<const float> motion, float damping,
                             const Change& wish) const;
  // Solve then leaves this link's joint where it is.
  void Lock(size_t link) { jacobian_[link] = {}; }

 private:
  size_t size_;
  Pose tool_;
  // By link: the tool's linear and angular velocity for a unit velocity of the joint.
  std::array<std::array<float, 6>, kLongestChain> jacobian_{};
};

}  // namespace landfall::policy

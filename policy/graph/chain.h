#pragma once

#include <array>
#include <span>
#include <vector>

#include "policy/graph/pose.h"

namespace landfall::policy {

inline constexpr size_t kLongestChain = 16;

// The kinematic chain from the world to an arm's tool, with each joint at its `reference`.
struct ToolSpec {
  struct Link {
    // The index among the controller's joints.
    int joint = 0;
    bool slides = false;
    float reference = 0;
    // A point on the joint's axis, and the axis, both in the world frame.
    Vector anchor{};
    Vector axis{};

    bool operator==(const Link&) const = default;
  };

  // From the base outwards. Empty if there is no tool.
  std::vector<Link> links;
  Pose pose;

  bool operator==(const ToolSpec&) const = default;
};

// The forward kinematics and the Jacobian of an arm in one pose. It allocates nothing.
class Chain {
 public:
  // `positions` has a value for each of the controller's joints.
  Chain(const ToolSpec& spec, std::span<const float> positions);

  [[nodiscard]] const Pose& tool() const { return tool_; }
  // The rigid motion that has taken a link from its place with each joint at its `reference`.
  [[nodiscard]] const Pose& motion(size_t link) const { return motions_[link]; }

  // Solve returns the change of each link's joint that gives the tool's `motion`, by damped least
  // squares. `motion` is a translation, followed by a rotation vector if it has 6 values. `wish` is
  // a secondary change, of which only the null-space part is added.
  using Change = std::array<float, kLongestChain>;
  [[nodiscard]] Change Solve(std::span<const float> motion, float damping,
                             const Change& wish) const;
  // Keeps Solve from using this link's joint to move the tool.
  void Lock(size_t link) { jacobian_[link] = {}; }

 private:
  size_t size_;
  Pose tool_;
  std::array<Pose, kLongestChain> motions_;
  // By link: the tool's linear and angular velocity for a unit velocity of the joint.
  std::array<std::array<float, 6>, kLongestChain> jacobian_{};
};

}  // namespace landfall::policy

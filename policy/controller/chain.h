#pragma once

#include <span>

#include "policy/controller/controller_spec.h"

namespace landfall::policy {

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

#pragma once

#include <vector>

#include "policy/controller/controller_spec.h"
#include "transfer/export/graph.h"

namespace landfall::transfer::graph {

// common/policy's pose.h and chain.h, on tensors.

struct Pose {
  Tensor position;
  Tensor orientation;
};

Pose ConstantPose(Graph& graph, const policy::Pose& pose);
Tensor Rotated(const Tensor& by, const Tensor& vector);
Tensor Turn(const Tensor& from, const Tensor& to);

class Chain {
 public:
  Chain(const policy::ToolSpec& spec, const Tensor& positions);

  [[nodiscard]] const Pose& tool() const { return tool_; }
  // `wish` and the result are by link.
  [[nodiscard]] Tensor Solve(const Tensor& motion, float damping, const Tensor& wish) const;

 private:
  Pose tool_;
  // Six values for each link, one link after another.
  Tensor jacobian_;
};

}  // namespace landfall::transfer::graph

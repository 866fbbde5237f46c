#include "transfer/export/kinematics_graph.h"

#include <array>

namespace landfall::transfer::graph {
namespace {

Tensor Cross(const Tensor& a, const Tensor& b) {
  return a.Pick({1, 2, 0}) * b.Pick({2, 0, 1}) - a.Pick({2, 0, 1}) * b.Pick({1, 2, 0});
}

Tensor Signed(const Tensor& values, const policy::Quaternion& signs) {
  return values * values.graph->Constant(signs);
}

Tensor Product(const Tensor& a, const Tensor& b) {
  return a[0] * b + a[1] * Signed(b.Pick({1, 0, 3, 2}), {-1, 1, -1, 1}) +
         a[2] * Signed(b.Pick({2, 3, 0, 1}), {-1, 1, 1, -1}) +
         a[3] * Signed(b.Pick({3, 2, 1, 0}), {-1, -1, 1, 1});
}

}  // namespace

Pose ConstantPose(Graph& graph, const policy::Pose& pose) {
  return {graph.Constant(pose.position), graph.Constant(pose.orientation)};
}

Tensor Rotated(const Tensor& by, const Tensor& vector) {
  const Tensor axis = by.Slice(1, 3);
  const Tensor twice = Cross(axis, vector) * 2;
  return vector + (twice * by[0] + Cross(axis, twice));
}

Tensor Turn(const Tensor& from, const Tensor& to) {
  const Tensor turn = Product(to, Signed(from, {1, -1, -1, -1}));
  const Tensor axis = turn.Slice(1, 3);
  const Tensor sine = Length(axis);
  const Tensor scale = Apply("Atan", sine / (Apply("Abs", turn[0]) + 1e-20F)) * 2 / (sine + 1e-12F);
  return axis * Choose(turn[0] * -1, scale * -1, scale);
}

Chain::Chain(const policy::ToolSpec& spec, const Tensor& positions) {
  Graph& graph = *positions.graph;
  Pose moved = ConstantPose(graph, {});
  std::vector<Tensor> anchors;
  std::vector<Tensor> axes;
  for (const policy::ToolSpec::Link& link : spec.links) {
    const Tensor travel = positions[link.joint] + -link.reference;
    const Tensor anchor = graph.Constant(link.anchor);
    const Tensor axis = graph.Constant(link.axis);
    anchors.push_back(moved.position + Rotated(moved.orientation, anchor));
    axes.push_back(Rotated(moved.orientation, axis));
    if (link.slides) {
      moved.position = moved.position + axes.back() * travel;
      continue;
    }
    moved.orientation = Product(
        moved.orientation, Join({Apply("Cos", travel * 0.5), axis * Apply("Sin", travel * 0.5)}));
    moved.position = anchors.back() - Rotated(moved.orientation, anchor);
  }
  const Pose at_reference = ConstantPose(graph, spec.pose);
  tool_ = {moved.position + Rotated(moved.orientation, at_reference.position),
           Product(moved.orientation, at_reference.orientation)};
  std::vector<Tensor> columns;
  for (size_t i = 0; i < axes.size(); ++i) {
    columns.push_back(spec.links[i].slides ? axes[i] : Cross(axes[i], tool_.position - anchors[i]));
    columns.push_back(spec.links[i].slides ? axes[i] * 0 : axes[i]);
  }
  if (!columns.empty()) jacobian_ = Join(columns);
}

Tensor Chain::Solve(const Tensor& motion, float damping, const Tensor& wish) const {
  const int rows = motion.width;
  std::vector<Tensor> jacobian;
  for (int row = 0; row < rows; ++row) {
    std::vector<int> columns;
    for (int column = row; column < jacobian_.width; column += 6) columns.push_back(column);
    jacobian.push_back(jacobian_.Pick(columns));
  }
  // Each row ends in its right-hand side.
  std::vector<Tensor> system;
  for (int row = 0; row < rows; ++row) {
    std::vector<Tensor> entries;
    entries.reserve(rows + 1);
    for (const Tensor& other : jacobian) entries.push_back(Dot(jacobian[row], other));
    entries[row] = entries[row] + damping * damping;
    entries.push_back(motion[row] - Dot(jacobian[row], wish));
    system.push_back(Join(entries));
  }
  for (int pivot = 0; pivot < rows; ++pivot) {
    for (int row = 0; row < rows; ++row) {
      if (row != pivot)
        system[row] = system[row] - system[pivot] * (system[row][pivot] / system[pivot][pivot]);
    }
  }
  Tensor change = wish;
  for (int row = 0; row < rows; ++row)
    change = change + jacobian[row] * (system[row][rows] / system[row][row]);
  return change;
}

}  // namespace landfall::transfer::graph

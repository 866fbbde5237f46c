#include "transfer/export/expand.h"

namespace landfall::transfer {
namespace {

using policy::graph::Join;
using policy::graph::Op;
using policy::graph::Value;

// These mirror the functions of the same names in pose.h and chain.h. A test checks that they
// agree.
namespace plain {

Value Cross(const Value& a, const Value& b) {
  return a.Pick({1, 2, 0}) * b.Pick({2, 0, 1}) - a.Pick({2, 0, 1}) * b.Pick({1, 2, 0});
}

Value Signed(const Value& values, const std::vector<float>& signs) {
  return values * Like(values, signs);
}

Value Product(const Value& a, const Value& b) {
  return a[0] * b + a[1] * Signed(b.Pick({1, 0, 3, 2}), {-1, 1, -1, 1}) +
         a[2] * Signed(b.Pick({2, 3, 0, 1}), {-1, 1, 1, -1}) +
         a[3] * Signed(b.Pick({3, 2, 1, 0}), {-1, -1, 1, 1});
}

Value Rotate(const Value& by, const Value& vector) {
  const Value axis = by.Slice(1, 3);
  const Value twice = Cross(axis, vector) * 2;
  return vector + (twice * by[0] + Cross(axis, twice));
}

Value TurnBetween(const Value& from, const Value& to) {
  const Value turn = Product(to, Signed(from, {1, -1, -1, -1}));
  const Value axis = turn.Slice(1, 3);
  const Value sine = Length(axis);
  const Value scale = Apply(Op::kAtan, {sine / (Abs(turn[0]) + 1e-20F)}) * 2 / (sine + 1e-12F);
  return axis * Select(turn[0] * -1, scale * -1, scale);
}

class Chain {
 public:
  explicit Chain(const Value& positions) {
    policy::graph::Builder& builder = *positions.builder;
    const policy::ToolSpec& spec = builder.tool();
    Value position = builder.Constant(policy::Pose().position);
    Value orientation = builder.Constant(policy::Pose().orientation);
    std::vector<Value> anchors;
    std::vector<Value> axes;
    for (const policy::ToolSpec::Link& link : spec.links) {
      const Value travel = positions[link.joint] - link.reference;
      const Value anchor = builder.Constant(link.anchor);
      const Value axis = builder.Constant(link.axis);
      anchors.push_back(position + Rotate(orientation, anchor));
      axes.push_back(Rotate(orientation, axis));
      if (link.slides) {
        position = position + axes.back() * travel;
        continue;
      }
      orientation = Product(orientation, Join({Cos(travel * 0.5), axis * Sin(travel * 0.5)}));
      position = anchors.back() - Rotate(orientation, anchor);
    }
    position = position + Rotate(orientation, builder.Constant(spec.pose.position));
    pose_ = Join({position, Product(orientation, builder.Constant(spec.pose.orientation))});
    std::vector<Value> columns;
    for (size_t i = 0; i < axes.size(); ++i) {
      columns.push_back(spec.links[i].slides ? axes[i] : Cross(axes[i], position - anchors[i]));
      columns.push_back(spec.links[i].slides ? axes[i] * 0 : axes[i]);
    }
    jacobian_ = Join(columns);
  }

  [[nodiscard]] const Value& pose() const { return pose_; }

  // Damped least squares for a tool `motion`, closest to the joint change `wish`. Both `wish` and
  // the result have one value for each link.
  [[nodiscard]] Value Solve(const Value& motion, float damping, const Value& wish) const {
    const int rows = motion.width;
    std::vector<Value> jacobian;
    for (int row = 0; row < rows; ++row) {
      std::vector<int> columns;
      for (int column = row; column < jacobian_.width; column += 6) columns.push_back(column);
      jacobian.push_back(jacobian_.Pick(columns));
    }
    // The augmented matrix: each row ends with its right-hand side.
    std::vector<Value> system;
    for (int row = 0; row < rows; ++row) {
      std::vector<Value> entries;
      entries.reserve(rows + 1);
      for (const Value& other : jacobian) entries.push_back(Sum(jacobian[row] * other));
      entries[row] = entries[row] + damping * damping;
      entries.push_back(motion[row] - Sum(jacobian[row] * wish));
      system.push_back(Join(entries));
    }
    for (int pivot = 0; pivot < rows; ++pivot) {
      for (int row = 0; row < rows; ++row) {
        if (row != pivot)
          system[row] = system[row] - system[pivot] * (system[row][pivot] / system[pivot][pivot]);
      }
    }
    Value change = wish;
    for (int row = 0; row < rows; ++row)
      change = change + jacobian[row] * (system[row][rows] / system[row][row]);
    return change;
  }

 private:
  Value pose_;
  // Six values for each link, one link after another.
  Value jacobian_;
};

Value Gru(const std::vector<Value>& operands, policy::graph::Builder& builder) {
  const Value& memory = operands[1];
  const int width = memory.width;
  const Value x = builder.Add({.op = Op::kDense}, {operands[0], operands[2], operands[3]});
  const Value m = builder.Add({.op = Op::kDense}, {memory, operands[4], operands[5]});
  // The sigmoid of g is (1 + tanh(g / 2)) / 2.
  const Value gates =
      Activate((x + m).Slice(0, 2 * width) * 0.5, policy::Activation::kTanh) * 0.5 + 0.5;
  const Value candidate =
      Activate(x.Slice(2 * width, width) + gates.Slice(0, width) * m.Slice(2 * width, width),
               policy::Activation::kTanh);
  return candidate + gates.Slice(width, width) * (memory - candidate);
}

}  // namespace plain
}  // namespace

Value Expand(const policy::graph::Node& node, const std::vector<Value>& operands,
             policy::graph::Builder& builder) {
  switch (node.op) {
    case Op::kGru:
      return plain::Gru(operands, builder);
    case Op::kRotate:
      return plain::Rotate(operands[0], operands[1]);
    case Op::kTurn:
      return plain::TurnBetween(operands[0], operands[1]);
    case Op::kToolPose:
      return plain::Chain(operands[0]).pose();
    case Op::kToolStep:
      return plain::Chain(operands[0]).Solve(operands[1], node.values[0], operands[2]);
    default:
      return builder.Add(node, operands);
  }
}

}  // namespace landfall::transfer

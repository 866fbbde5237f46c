#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "policy/network/encoding.h"

namespace landfall::transfer::graph {

class Graph;

// Float32 values of the shape [batch, width]. A constant, and a width of 1, are broadcast.
struct Tensor {
  Graph* graph = nullptr;
  std::string name;
  int width = 0;
  // Whether it depends on an input, and so has the batch axis.
  bool is_batched = false;

  [[nodiscard]] Tensor Pick(const std::vector<int>& columns) const;
  [[nodiscard]] Tensor Slice(int start, int count) const;
  Tensor operator[](int column) const { return Slice(column, 1); }
};

// Builds an ONNX model from arithmetic on tensors.
class Graph {
 public:
  Graph();
  ~Graph();

  // Its width may be set later, by giving it again.
  Tensor Input(const std::string& name, int width);
  void Output(const std::string& name, const Tensor& value);
  Tensor Constant(std::span<const float> values);
  // An operator of ONNX that works value by value.
  Tensor Apply(const char* type, const std::vector<Tensor>& operands);
  Tensor Pick(const Tensor& from, const std::vector<int>& columns);
  Tensor Join(const std::vector<Tensor>& parts);
  // With `weights` of the shape [outputs, inputs].
  Tensor Dense(const Tensor& input, std::span<const float> weights, std::span<const float> bias);
  // Images go in and come out flat, as ImageShape has them.
  Tensor Convolve(const Tensor& input, const policy::ImageShape& image,
                  const policy::Convolution& layer, std::span<const float> weights,
                  std::span<const float> bias);
  // "ReduceMax" or "ReduceMean", over the width.
  Tensor Reduce(const char* type, const Tensor& values);

  // Without the nodes that no output needs.
  [[nodiscard]] std::string Serialize(const std::string& weights_sha256) const;

 private:
  struct Model;
  Tensor Batched(const Tensor& value);

  std::unique_ptr<Model> model_;
};

inline Tensor Like(const Tensor& other, float value) { return other.graph->Constant({&value, 1}); }
inline Tensor Apply(const char* type, const Tensor& a) { return a.graph->Apply(type, {a}); }
inline Tensor Apply(const char* type, const Tensor& a, const Tensor& b) {
  return a.graph->Apply(type, {a, b});
}
inline Tensor operator+(const Tensor& a, const Tensor& b) { return Apply("Add", a, b); }
inline Tensor operator-(const Tensor& a, const Tensor& b) { return Apply("Sub", a, b); }
inline Tensor operator*(const Tensor& a, const Tensor& b) { return Apply("Mul", a, b); }
inline Tensor operator/(const Tensor& a, const Tensor& b) { return Apply("Div", a, b); }
inline Tensor operator+(const Tensor& a, float b) { return a + Like(a, b); }
inline Tensor operator*(const Tensor& a, float b) { return a * Like(a, b); }
inline Tensor Clamp(const Tensor& a, const Tensor& low, const Tensor& high) {
  return Apply("Min", Apply("Max", a, low), high);
}
inline Tensor Within(const Tensor& a, float limit) {
  return Clamp(a, Like(a, -limit), Like(a, limit));
}
inline Tensor Join(const std::vector<Tensor>& parts) { return parts.front().graph->Join(parts); }
// `yes` where `flag` is above 0.
inline Tensor Choose(const Tensor& flag, const Tensor& yes, const Tensor& no) {
  return flag.graph->Apply("Where", {Apply("Greater", flag, Like(flag, 0)), yes, no});
}
inline Tensor Dot(const Tensor& a, const Tensor& b) {
  return a.graph->Reduce("ReduceMean", a * b) * static_cast<float>(a.width);
}
inline Tensor Length(const Tensor& a) { return Apply("Sqrt", Dot(a, a)); }

}  // namespace landfall::transfer::graph

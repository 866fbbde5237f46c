#pragma once

namespace landfall::policy {

// A layer's outputs are computed, and its weights stored, in panels of this many.
inline constexpr int kPanelWidth = 16;

// out = in * weights + bias for each row, followed by ELU if `activate`.
struct DenseProblem {
  // [rows, in_stride], of which the first `inputs` columns are read.
  const float* in;
  int in_stride;
  int inputs;
  // [panels, inputs, kPanelWidth]
  const float* weights;
  // [panels * kPanelWidth]
  const float* bias;
  int panels;
  bool activate;
  // [rows, panels * kPanelWidth]
  float* out;
  int rows;
};

// A row's result does not depend on the other rows or their number.
using DenseKernel = void (*)(const DenseProblem&);

// Runs on any CPU, with 128-bit vectors where it has them.
void DensePortable(const DenseProblem& problem);

#ifdef __x86_64__
// Needs AVX2 and FMA.
void DenseAvx2(const DenseProblem& problem);
#endif

DenseKernel FastestDenseKernel();

}  // namespace landfall::policy

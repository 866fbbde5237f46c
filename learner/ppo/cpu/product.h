#pragma once

#include <cstddef>
#include <cstdint>

namespace landfall::ppo::cpu {

// The width of a product is a multiple of this: one cache line.
inline constexpr int kLine = 16;

// out = left * right, finished in one of four ways. All that a layer needs, forwards and back.
struct Product {
  enum class Finish : uint8_t {
    // `extra` is one row.
    kAddBias,
    kAddBiasThenElu,
    // `extra` is laid out as `out`, and holds what ELU gave.
    kTimesEluSlope,
    kAddToOut,
  };

  int rows;
  int depth;
  int width;
  // [rows, depth], by steps that may make it a transpose.
  const float* left;
  ptrdiff_t left_row_step;
  ptrdiff_t left_depth_step;
  // [depth, width]
  const float* right;
  ptrdiff_t right_stride;
  // [rows, width]
  float* out;
  ptrdiff_t out_stride;
  Finish finish;
  const float* extra;
};

// With the widest vectors that the CPU has.
void Multiply(const Product& product);

void MultiplyPortable(const Product& product);
#ifdef __x86_64__
// Each element is summed in the same order by both, so they agree bit for bit.
void MultiplyAvx2(const Product& product);
void MultiplyAvx512(const Product& product);
#endif

}  // namespace landfall::ppo::cpu

// Converts what version 1 of the policy's formats stored differently from the current version.
#pragma once

#include <vector>

#include "policy/file/deployment.h"

namespace landfall::policy::version1 {

struct Layer {
  std::vector<float> weight;
  std::vector<float> bias;
};

// An encoder turns the inputs from `first_input` on into a few features. A layer whose kernel is 0
// is dense.
struct Encoder {
  int first_input = 0;
  ImageShape image;
  std::vector<Convolution> layers;
};

// A normaliser, encoders, a GRU and layers with ELU between them.
struct Network {
  std::vector<float> input_mean;
  std::vector<float> input_scale;
  float input_clip = 0;
  std::vector<Layer> layers;
  // Both are empty if there is no GRU.
  Layer gru_from_inputs;
  Layer gru_from_memory;
  // The inputs at either end that only encoders read.
  int leading = 0;
  int trailing = 0;
  std::vector<Encoder> encoders;
  std::vector<Layer> encoder_layers;
};

// These three functions accept unchecked values from a file. Inconsistent values give an
// inconsistent result, and never a read out of bounds.
graph::Graph GraphOf(const Network& network);
// Declares the traits of the inputs, which version 1 left to their names and frames.
void DeclareInputs(ControllerSpec& controller);
// Derives the safety fields that an export of version 1 did not store.
void CompleteSafety(const ControllerSpec& controller, SafetySpec& safety);

}  // namespace landfall::policy::version1

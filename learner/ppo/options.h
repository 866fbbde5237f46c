#pragma once

#include <cstdint>
#include <vector>

#include "common/base/mirror.h"
#include "policy/network/encoding.h"

namespace landfall::ppo {

struct Shapes {
  // The critic reads all of a sample's observations but the pixels, and the actor the first
  // `actor_inputs`.
  int observations = 0;
  int actor_inputs = 0;
  int actions = 0;
  std::vector<int> actor_hidden;
  std::vector<int> critic_hidden;
  // Of the actor's GRU, or 0.
  int recurrent_width = 0;
  // If these are not empty, the networks are symmetric.
  Mirror observation_mirror;
  Mirror action_mirror;
  // These lie one after another at the start of the observations.
  std::vector<policy::ImageShape> images;
  // The actor's.
  policy::Encoding encoding;
  // If above 0, the actor's layers read this many estimates from its memory in place of that.
  int estimates = 0;

  [[nodiscard]] int pixel_inputs() const { return encoding.leading; }
};

// The `ppo` and `network` keys of an experiment, which experiment.proto describes.
struct Options {
  uint64_t seed = 0;
  int epochs = 1;
  int minibatches = 1;
  double gamma = 0;
  double lambda = 0;
  double clip = 0;
  double value_clip = 0;
  double value_weight = 0;
  double entropy_weight = 0;
  double importance_cap = 1;
  double learning_rate = 0;
  double target_kl = 0;
  double max_gradient_norm = 1;
  double initial_std = 1;
  double min_std = 1;
  double max_std = 1;
  // Of the mean squared error from the batch's demonstrations.
  double demonstration_weight = 0;
  // Whether the actor learns from those alone.
  bool clones = false;
};

}  // namespace landfall::ppo

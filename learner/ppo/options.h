#pragma once

#include <cstdint>
#include <vector>

#include "common/base/mirror.h"
#include "policy/network/network.h"

namespace landfall::ppo {

// The networks that an update trains. Their graphs read normalised observations.
struct Shapes {
  // The values of a sample's observation, of which the actor may read the first `actor_inputs`.
  int observations = 0;
  int actor_inputs = 0;
  policy::graph::Graph actor;
  policy::graph::Graph critic;
  // If these are not empty, the networks are symmetric.
  Mirror observation_mirror;
  Mirror action_mirror;
  // The camera images, which lie one after another at the start of the observations.
  std::vector<policy::ImageShape> images;
  // The bound on a normalised observation, in standard deviations.
  float input_clip = 5;

  [[nodiscard]] int actions() const { return actor.PortWidth(policy::kNetworkOutput); }
  // The size of the actor's memory, or 0.
  [[nodiscard]] int recurrent_width() const { return actor.PortWidth(policy::kNetworkMemory); }
  // The size of a teacher's latent or of a student's estimate of it, or 0.
  [[nodiscard]] int latent_size() const { return actor.PortWidth(policy::kNetworkLatent); }
  [[nodiscard]] int pixel_inputs() const {
    int pixels = 0;
    for (const policy::ImageShape& image : images) pixels += image.size();
    return pixels;
  }
};

// An actor and a critic of dense layers alone, with these hidden widths.
Shapes MlpShapes(int observations, int actor_inputs, int actions,
                 const std::vector<int>& actor_hidden = {},
                 const std::vector<int>& critic_hidden = {},
                 policy::Activation activation = policy::Activation::kElu);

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
  // The weight of the mean squared error from the batch's demonstrations.
  double demonstration_weight = 0;
  // Whether the actor learns from the demonstrations alone (behaviour cloning).
  bool clones = false;
  // Whether only the critic learns.
  bool freezes_actor = false;
};

}  // namespace landfall::ppo

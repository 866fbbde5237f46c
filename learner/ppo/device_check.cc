// Runs the same updates on the CPU and with CUDA, and compares their results and their speed.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>
#include <iostream>

#include "common/base/random.h"
#include "learner/ppo/ppo.h"

namespace landfall::ppo {
namespace {

constexpr int kEnvs = 4096;
constexpr int kSteps = 8;
constexpr int kUpdates = 3;

Batch RandomBatch(const Shapes& shapes) {
  Random random(1);
  const auto noise = [&random](size_t rows, size_t columns) {
    std::vector<float> values(rows * columns);
    random.FillNormal(values);
    return values;
  };
  constexpr size_t kSamples = size_t{kEnvs} * kSteps;
  return {.steps = kSteps,
          .observations = noise(kSamples, shapes.observations),
          .actions = noise(kSamples, shapes.actions()),
          .log_probabilities = std::vector<float>(kSamples, -17),
          .rewards = noise(kSamples, 1),
          .outcomes = std::vector<StepOutcome>(kSamples),
          .last_observations = noise(kEnvs, shapes.observations)};
}

// Returns how the parameters moved.
std::vector<float> Train(bool cuda) {
  const Shapes shapes = MlpShapes(60, 47, 12, {128, 128}, {128, 128});
  const Options options{.epochs = 2,
                        .minibatches = 4,
                        .gamma = 0.97,
                        .lambda = 0.95,
                        .clip = 0.2,
                        .value_clip = 0.2,
                        .value_weight = 1,
                        .importance_cap = 2,
                        .learning_rate = 1e-4,
                        .target_kl = 0.02,
                        .min_std = 0.1,
                        .max_std = 2};
  const Batch batch = RandomBatch(shapes);
  const State initial = InitialState(shapes, options);
  State state = initial;
  for (int update = 0; update < kUpdates; ++update) {
    const auto start = std::chrono::steady_clock::now();
    const UpdateStats stats = Update(
        shapes, options, {.device = cuda ? Device::kCuda : Device::kCpu}, batch, update, state);
    const std::chrono::duration<double, std::micro> elapsed =
        std::chrono::steady_clock::now() - start;
    std::cout << (cuda ? "cuda" : "cpu") << " update " << update << ": value loss "
              << stats.value_loss << ", KL " << stats.kl << ", "
              << elapsed.count() / (kEnvs * kSteps) << " us per sample\n";
  }
  std::ranges::transform(state.parameters, initial.parameters, state.parameters.begin(),
                         std::minus());
  return state.parameters;
}

int Compare() {
  const std::vector<float> on_cpu = Train(/*cuda=*/false);
  if (!CudaIsAvailable()) {
    std::cerr << "error: this LibTorch finds no CUDA device to compare with\n";
    return 1;
  }
  const std::vector<float> on_cuda = Train(/*cuda=*/true);
  double movement = 0;
  double difference = 0;
  for (size_t i = 0; i < on_cpu.size(); ++i) {
    movement += std::pow(on_cpu[i], 2);
    difference += std::pow(on_cuda[i] - on_cpu[i], 2);
  }
  const double share = std::sqrt(difference / movement);
  std::cout << "the devices differ by " << 100 * share << "% of the parameters' movement\n";
  return share < 0.05 ? 0 : 1;
}

}  // namespace
}  // namespace landfall::ppo

int main() {
  try {
    return landfall::ppo::Compare();
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << "\n";
    return 1;
  }
}

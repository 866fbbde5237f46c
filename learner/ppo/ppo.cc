#include "learner/ppo/ppo.h"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <utility>

#include "common/base/random.h"
#include "learner/ppo/advantages.h"
#include "learner/ppo/gaussian.h"
#include "learner/ppo/model.h"

namespace landfall::ppo {
namespace {

// Each update frees and allocates the same arrays. By default the allocator hands their pages back
// to the kernel in between.
void KeepFreedMemory() {
  static std::once_flag once;
  std::call_once(once, [] {
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
  });
}

bool AllFinite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

void Standardise(std::span<const int64_t> samples, std::vector<float>& values) {
  const auto count = static_cast<double>(samples.size());
  double mean = 0;
  for (const int64_t sample : samples) mean += values[sample] / count;
  double variance = 0;
  for (const int64_t sample : samples) variance += std::pow(values[sample] - mean, 2) / count;
  const double scale = 1 / (std::sqrt(variance) + 1e-8);
  for (float& value : values) value = static_cast<float>((value - mean) * scale);
}

// Shuffles the environments, and keeps the samples of each together and in order.
void ShuffleSequences(const Batch& batch, Random& random, std::vector<int64_t>& samples) {
  std::vector<int64_t> envs(batch.outcomes.size() / batch.steps);
  std::iota(envs.begin(), envs.end(), 0);
  random.Shuffle(std::span(envs));
  samples.clear();
  for (const int64_t env : envs) {
    for (int64_t sample = env * batch.steps; sample < (env + 1) * batch.steps; ++sample) {
      if (batch.outcomes[sample] != StepOutcome::kDiverged) samples.push_back(sample);
    }
  }
}

// Adds the labels to `targets`, and returns the number of rows that have one. A row that is used
// only for imitation gets an advantage of 0, and the proximal mean as its action, so that its ratio
// cannot overflow.
int64_t AddLabels(const Batch& batch, std::span<const int64_t> samples, const Options& options,
                  Targets& targets) {
  const int64_t own = targets.first_demonstration;
  const int64_t demonstrations = std::ssize(targets.values) - own;
  if (demonstrations == 0 && batch.labels.empty()) return 0;
  const int64_t actions = std::ssize(targets.proximal.log_std);
  targets.labels = batch.labels.empty() ? std::vector<float>(own * actions) : batch.labels;
  targets.labels.insert(targets.labels.end(), batch.actions.begin() + own * actions,
                        batch.actions.end());
  targets.label_weights.assign(own, batch.labels.empty() ? 0 : 1);
  // The weight is scaled so that the samples and the demonstrations each count by their mean loss.
  const double weight = options.demonstration_weight * static_cast<double>(own) /
                        static_cast<double>(std::max<int64_t>(1, demonstrations));
  targets.label_weights.resize(own + demonstrations,
                               options.clones ? 1 : static_cast<float>(weight));
  const int64_t first = options.clones || !batch.labels.empty() ? 0 : own;
  std::fill(targets.advantages.begin() + first, targets.advantages.end(), 0);
  std::copy(targets.proximal.means.begin() + first * actions, targets.proximal.means.end(),
            targets.actions.begin() + first * actions);
  return demonstrations + (batch.labels.empty() ? 0 : std::ssize(samples));
}

// Computes the targets from the model before its first step. Labels and probabilities are added
// later.
Targets TargetsOf(const Batch& batch, std::span<const int64_t> samples, const Options& options,
                  Model& model) {
  const Sequences sequences{batch.steps, batch.memories, batch.outcomes};
  Targets targets{.observations = batch.observations,
                  .actions = batch.actions,
                  .proximal = model.Evaluate(batch.observations, sequences),
                  .sequences = sequences,
                  .first_demonstration = std::ssize(batch.outcomes)};
  const Outputs& proximal = targets.proximal;
  targets.advantages = EstimateAdvantages(batch,
                                          {proximal.values, model.Values(batch.last_observations),
                                           model.Values(batch.final_observations)},
                                          options.gamma, options.lambda);
  targets.advantages.resize(proximal.values.size());
  targets.values.resize(proximal.values.size());
  std::ranges::transform(proximal.values, targets.advantages, targets.values.begin(), std::plus());
  Standardise(samples, targets.advantages);
  return targets;
}

void ApplyImportanceWeights(const Batch& batch, std::span<const int64_t> samples,
                            const Options& options, Targets& targets) {
  const Outputs& proximal = targets.proximal;
  const Gaussian gaussian(proximal.log_std);
  targets.log_probabilities.resize(proximal.values.size());
  for (const int64_t sample : samples) {
    const size_t at = sample * proximal.log_std.size();
    const float log_probability =
        gaussian.LogProbability(&proximal.means[at], &targets.actions[at]);
    targets.log_probabilities[sample] = log_probability;
    if (sample >= targets.first_demonstration) continue;
    // Proximal over behaviour probability, which is 1 without lag.
    targets.advantages[sample] *=
        std::min(std::exp(log_probability - batch.log_probabilities[sample]),
                 static_cast<float>(options.importance_cap));
  }
}

}  // namespace

UpdateStats Update(const Shapes& shapes, const Options& options, const Executor& executor,
                   const Batch& batch, int64_t number, State& state) {
  std::vector<int64_t> samples;
  for (int64_t sample = 0; sample < std::ssize(batch.outcomes); ++sample) {
    if (batch.outcomes[sample] != StepOutcome::kDiverged) samples.push_back(sample);
  }
  if (samples.empty()) return {};

  KeepFreedMemory();
  const bool is_recurrent = shapes.recurrent_width() > 0;
  const std::unique_ptr<Model> model =
      (executor.device == Device::kCpu && FitsCpuModel(shapes) ? MakeCpuModel : MakeLibTorchModel)(
          shapes, options, state, executor);
  Targets targets = TargetsOf(batch, samples, options, *model);
  const int64_t own = std::ssize(samples);
  const auto labelled = static_cast<double>(AddLabels(batch, samples, options, targets));
  for (int64_t row = targets.first_demonstration; row < std::ssize(targets.values); ++row)
    samples.push_back(row);
  ApplyImportanceWeights(batch, samples, options, targets);
  model->SetTargets(targets);
  Random random = Random(options.seed).Fork(Purpose::kShuffle).Fork(number);
  for (int epoch = 0; epoch < options.epochs; ++epoch) {
    is_recurrent ? ShuffleSequences(batch, random, samples) : random.Shuffle(std::span(samples));
    model->RunEpoch(samples, std::min<int64_t>(options.minibatches, std::ssize(samples)));
  }

  State next = state;
  const LossSums sums = model->Save(next);
  next.normalizer.Add(batch.observations, batch.outcomes, shapes.observation_mirror, shapes.images);
  const double count = static_cast<double>(samples.size()) * options.epochs;
  const UpdateStats stats{
      .samples = own,
      .undone = !std::isfinite(sums.policy + sums.value + sums.kl + sums.imitation) ||
                !AllFinite(next.parameters) || !AllFinite(next.second_moments) ||
                !AllFinite(next.normalizer.Means()),
      .policy_loss = sums.policy / count,
      .value_loss = sums.value / static_cast<double>(own * options.epochs),
      .kl = sums.kl / count,
      .clipped_share = sums.clipped / count,
      .imitation_error = labelled == 0
                             ? std::nullopt
                             : std::optional(std::sqrt(sums.imitation / labelled / options.epochs /
                                                       shapes.actions()))};
  if (!stats.undone) state = std::move(next);
  return stats;
}

}  // namespace landfall::ppo

#include "learner/ppo/ppo.h"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <mutex>
#include <numeric>
#include <utility>

#include "learner/ppo/targets.h"
#include "learner/ppo/trained_network.h"

namespace landfall::ppo {
namespace {

// Lets the loop's body throw. The first exception is thrown again once the loop has ended.
Executor PassingOnExceptions(Executor executor) {
  executor.parallel_for = [inner = std::move(executor.parallel_for)](
                              int count, const std::function<void(int)>& body) {
    std::once_flag once;
    std::exception_ptr error;
    inner(count, [&](int index) {
      try {
        body(index);
      } catch (const std::exception&) {
        std::call_once(once, [&error, thrown = std::current_exception()] { error = thrown; });
      }
    });
    if (error) std::rethrow_exception(error);
  };
  return executor;
}

UpdateStats StatsOf(const LossSums& actor, const LossSums& critic, double samples, int epochs,
                    double labelled_values) {
  return {.samples = static_cast<int64_t>(samples),
          .policy_loss = actor.loss / actor.rows,
          .value_loss = critic.loss / (samples * epochs),
          .kl = actor.drift / actor.rows,
          .clipped_share = actor.clipped / actor.rows,
          .imitation_error =
              labelled_values == 0
                  ? std::nullopt
                  : std::optional(std::sqrt(actor.imitation / (labelled_values * epochs)))};
}

// What the normaliser learns from a batch. In cloning, the demonstrations count for half in the
// actor's inputs. They go where a young policy never does, and would be clipped there.
Normalizer::Moments MomentsOf(const Batch& batch, const Shapes& shapes, const Options& options,
                              const Normalizer& normalizer) {
  Normalizer::Moments own = normalizer.MomentsOf(batch.observations, batch.outcomes);
  const auto rows =
      std::span(batch.observations).subspan(batch.outcomes.size() * shapes.observations);
  if (!options.clones || rows.empty()) return own;
  const Normalizer::Moments shown = normalizer.MomentsOf(
      rows, std::vector(rows.size() / shapes.observations, StepOutcome::kContinued));
  for (int i = 0; i < shapes.actor_inputs; ++i) {
    own.sums[i] = std::midpoint(own.sums[i], shown.sums[i] * own.count / shown.count);
    own.squares[i] = std::midpoint(own.squares[i], shown.squares[i] * own.count / shown.count);
  }
  return own;
}

}  // namespace

Updater::Updater(Shapes shapes, Executor executor)
    : shapes_(std::move(shapes)),
      executor_(PassingOnExceptions(std::move(executor))),
      actor_(std::make_unique<TrainedNetwork>(Role::kActor, shapes_, executor_)),
      critic_(std::make_unique<TrainedNetwork>(Role::kCritic, shapes_, executor_)) {
  // Each round's trajectories and each of LibTorch's passes free and allocate the same arrays. By
  // default the allocator hands their pages back to the kernel in between.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

Updater::~Updater() = default;

void Updater::ForEachPartition(const std::function<void(int, Partition&)>& body) {
  executor_.parallel_for(static_cast<int>(partitions_.size()),
                         [&](int index) { body(index, partitions_[index]); });
}

UpdateStats Updater::Update(const Options& options, const Share& share, const Fill& fill,
                            int64_t number, State& state) {
  AllReduce& all_reduce = share.others != nullptr ? *share.others : alone_;
  const std::span<uint32_t> words = all_reduce.Buffer(0, BatchStatistics::WordsFor(shapes_));
  std::ranges::fill(words, 0);
  const BatchStatistics statistics(words);
  partitions_.resize(share.end - share.first);
  ForEachPartition([&](int index, Partition& partition) {
    Batch& batch = partition.batch;
    fill(share.first + index, batch);
    statistics.AddObservations(MomentsOf(batch, shapes_, options, state.normalizer));
    for (auto* rows : {&batch.observations, &batch.last_observations, &batch.final_observations})
      state.normalizer.Apply(*rows, shapes_.input_clip);
    Shuffle(shapes_, options.seed, number, 0, share.first + index, partition);
  });
  for (TrainedNetwork* network : {actor_.get(), critic_.get()}) {
    network->Load(state, share.others);
    network->backend().Evaluate(partitions_);
  }
  ForEachPartition([&](int /*index*/, Partition& partition) {
    EstimateReturns(options, partition);
    statistics.AddAdvantages(partition);
  });
  all_reduce.Start(0);
  all_reduce.Wait(0);

  // The steps will overwrite `statistics`.
  const double samples = statistics.samples();
  const double labelled = statistics.labelled();
  if (samples == 0) return {};
  Normalizer normalizer = state.normalizer;
  normalizer.Add(statistics.Observations(), shapes_.observation_mirror, shapes_.images);
  ForEachPartition([&](int /*index*/, Partition& partition) {
    CompleteTargets(options, statistics, partition);
  });
  for (TrainedNetwork* network : {actor_.get(), critic_.get()})
    network->backend().SetTargets(options, partitions_);

  Progress progress{state.learning_rate, state.optimizer_steps};
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!std::ranges::all_of(normalizer.mean, is_finite) ||
      !RunEpochs(options, share, number, progress))
    return {.samples = static_cast<int64_t>(samples), .undone = true};
  actor_->Save(state);
  critic_->Save(state);
  state.learning_rate = progress.rate;
  state.optimizer_steps = progress.steps;
  state.normalizer = std::move(normalizer);
  return StatsOf(actor_->total(), critic_->total(), samples, options.epochs,
                 labelled * shapes_.actions());
}

// The two networks share only the rate, so they take turns: each computes while the other's sum is
// on its way. Their gradients are clipped apart, so that the scale of the returns cannot slow the
// actor down.
bool Updater::RunEpochs(const Options& options, const Share& share, int64_t number,
                        Progress& progress) {
  const int steps = options.epochs * options.minibatches;
  const int64_t first_step = progress.steps;
  const auto begin = [&](TrainedNetwork& network, int step) {
    if (step < steps) network.BeginStep(PiecesOf(shapes_, partitions_, options.minibatches, step));
  };
  begin(*actor_, 0);
  begin(*critic_, 0);
  for (int step = 0; step < steps; ++step) {
    const LossSums sums = actor_->AwaitSum(options);
    // Nearly all samples may have diverged.
    const bool has_rows = sums.rows > 0;
    // Before the first step, the KL is 0.
    if (has_rows && progress.steps++ > first_step)
      progress.rate = AdaptedRate(progress.rate, sums.drift / sums.rows, options.target_kl);
    if (has_rows &&
        !actor_->Step(options, options.freezes_actor ? 0 : progress.rate, progress.steps)) {
      critic_->AwaitSum(options);
      return false;
    }
    const int next = step + 1;
    if (next % options.minibatches == 0 && next < steps) {
      ForEachPartition([&](int index, Partition& partition) {
        Shuffle(shapes_, options.seed, number, next / options.minibatches, share.first + index,
                partition);
      });
    }
    begin(*actor_, next);
    critic_->AwaitSum(options);
    if (has_rows && !critic_->Step(options, progress.rate, progress.steps)) {
      if (next < steps) actor_->AwaitSum(options);
      return false;
    }
    begin(*critic_, next);
  }
  return true;
}

}  // namespace landfall::ppo

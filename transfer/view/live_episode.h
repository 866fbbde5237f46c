#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "task/rollout/actor.h"
#include "task/rollout/environment_batch.h"
#include "transfer/view/correction_log.h"
#include "transfer/view/source.h"

namespace landfall::transfer {

// Evaluation episodes, one after another, that a person steps and steers. Left alone, they are the
// episodes of `landfall eval`. A call that fails changes nothing. Not thread-safe.
class LiveEpisode {
 public:
  enum class Actions : uint8_t { kPolicy, kExploring, kZero };

  static absl::StatusOr<std::unique_ptr<LiveEpisode>> Open(const SubjectOptions& options,
                                                           sim::EngineKind engine, int seed);

  // Takes one control step. If that ends the episode, the next one starts.
  absl::Status Step(Actions actions);
  absl::Status StartEpisode(int episode);

  // Holds the commands at these values, and lifts the episode's time limit. An empty span gives
  // them back to the task.
  absl::Status Steer(std::span<const double> commands);
  // Replaces the actions from now on, except where `action` is NaN. An empty span ends that.
  absl::Status Correct(std::span<const float> action);
  // Writes each episode with a correction to a log when it ends. Call it before the first step.
  void LogCorrections(const std::string& path) { log_.emplace(path, task()); }
  // Changes a floating base's velocity at once. `change` is in the world frame, in m/s.
  absl::Status Push(const sim::Vector3& change);

  // These two start the episode again. Pin fixes a randomizer at a value, or with nullopt frees it.
  absl::Status SetEngine(sim::EngineKind engine);
  absl::Status Pin(int randomizer, std::optional<double> value);

  // Takes the policy of another checkpoint of the same experiment, in mid-episode.
  absl::Status TakePolicy(const Source& newer);

  // The range that each value of the commands covers at the start of many episodes.
  [[nodiscard]] absl::StatusOr<std::vector<task::Range>> CommandRanges() const;

  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] const task::Task& task() const { return batch_->task(); }
  task::Environment& environment() { return batch_->environment(); }
  sim::State state() { return batch_->StateOf(0); }
  [[nodiscard]] int episode() const { return episode_; }
  [[nodiscard]] int steps() const { return steps_; }
  [[nodiscard]] int logs_written() const { return logs_written_; }
  // A sentence on how the last episode ended, or empty.
  [[nodiscard]] const std::string& last_ending() const { return last_ending_; }

 private:
  using Pins = std::map<int, proto::Range>;

  LiveEpisode(Source source, int seed) : source_(std::move(source)), seed_(seed) {}

  absl::Status EndLog();
  absl::Status Rebuild(sim::EngineKind engine, const Pins& pins);
  absl::Status Reset(int episode, const rollout::Actor& actor,
                     rollout::EnvironmentBatch& batch) const;

  Source source_;
  Random seed_;
  sim::EngineKind engine_ = sim::EngineKind::kMujoco;
  Pins pins_;
  std::vector<double> held_commands_;
  std::vector<float> correction_;
  std::optional<CorrectionLog> log_;
  int logs_written_ = 0;
  std::unique_ptr<const rollout::Actor> actor_;
  std::unique_ptr<rollout::EnvironmentBatch> batch_;
  int episode_ = 0;
  int steps_ = 0;
  std::string last_ending_;
};

}  // namespace landfall::transfer

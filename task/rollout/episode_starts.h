// Which world an episode is, given a seed and its number.
#pragma once

#include <cstdint>

#include "task/environment/environment.h"

namespace landfall::rollout {

// Episode `index` of the environment `env`, which begins after `start_step` of its control steps.
// The first episode has a random length. Otherwise all the environments would time out together, in
// every episode.
inline task::EpisodeStart TrainingStart(const task::Task& task, Random seed, int env, int64_t index,
                                        int64_t start_step) {
  constexpr int kEpisodesPerAudit = 16;
  int step_limit = task.episode_steps;
  if (index == 0) {
    step_limit =
        1 + static_cast<int>(seed.Fork(Purpose::kFirstEpisodeLength).Fork(env).Below(step_limit));
  }
  return {.random = seed.Fork(Purpose::kTrainingEpisode).Fork(env).Fork(index),
          .index = index,
          .start_step = start_step,
          .step_limit = step_limit,
          .audited = (env + index) % kEpisodesPerAudit == 0};
}

// An evaluation episode, which never repeats a training episode.
inline task::EpisodeStart EvaluationStart(const task::Task& task, Random seed, int index) {
  return {.random = seed.Fork(Purpose::kEvaluationEpisode).Fork(index),
          .index = index,
          .step_limit = task.episode_steps,
          .audited = true};
}

}  // namespace landfall::rollout

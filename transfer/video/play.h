#pragma once

#include <optional>
#include <string>

#include "proto/transfer.pb.h"
#include "transfer/eval/trials.h"

namespace landfall::transfer {

struct PlayOptions {
  // The video to write. Its name must end in .mp4 or .gif.
  std::string file;
  int episode = 0;
  // If above 0, the worst of this many episodes is rendered instead of `episode`.
  int worst_of = 0;
  sim::EngineKind engine = sim::EngineKind::kMujoco;
  // The width in pixels. The aspect ratio is 16:9.
  int width = 640;
  std::optional<double> seconds;
};

// Renders one evaluation episode to a video that plays in real time. The images from the policy's
// cameras are inset.
absl::StatusOr<proto::PlayReport> Play(const SubjectOptions& subject_options,
                                       const PlayOptions& options, Trials& trials);

}  // namespace landfall::transfer

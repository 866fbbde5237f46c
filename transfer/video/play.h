#pragma once

#include <optional>
#include <string>

#include "proto/transfer.pb.h"
#include "transfer/eval/trials.h"

namespace landfall::transfer {

struct PlayOptions {
  // Ends in .mp4 or .gif.
  std::string file;
  int episode = 0;
  // If above 0, the worst of this many episodes instead.
  int worst_of = 0;
  bool in_bullet = false;
  // The picture is 16 by 9.
  int width = 640;
  std::optional<double> seconds;
};

// Renders one of evaluation's episodes, in real time. What the policy's cameras give it is inset.
absl::StatusOr<proto::PlayReport> Play(const SubjectOptions& subject_options,
                                       const PlayOptions& options, Trials& trials);

}  // namespace landfall::transfer

#pragma once

#include <optional>
#include <string>

#include "proto/transfer.pb.h"
#include "transfer/eval/trials.h"
#include "transfer/video/tracking_camera.h"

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
  CameraOptions camera;
  // For a log: the experiment, run or export that has its robot. It may be empty; see LogReplay.
  std::string robot;
};

// Renders a log, or one evaluation episode of any other source, to a video that plays in real
// time. The images from the policy's cameras are inset.
absl::StatusOr<proto::PlayReport> Play(const SubjectOptions& subject_options,
                                       const PlayOptions& options, Trials& trials);

}  // namespace landfall::transfer

#include "transfer/video/play.h"

#include <algorithm>
#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/output_file.h"
#include "common/base/text.h"
#include "task/rollout/evaluation_runner.h"
#include "transfer/eval/summary.h"
#include "transfer/video/renderer.h"

namespace landfall::transfer {
namespace {

// Keeps a file well within MP4's 32-bit sizes.
constexpr int kLongestS = 600;

// Follows the robot from one side, and smooths out its bobbing.
class Camera {
 public:
  explicit Camera(const task::Task& task) : task_(task) {}

  Shot Next(const sim::MutablePhysics& physics, std::span<const double> command) {
    const ptrdiff_t root = physics.model.body_rootid[physics.robot.base_body];
    const double* centre = &physics.data.subtree_com[3 * root];
    if (distance_m_ == 0) Frame(physics, centre);
    const bool follows = !physics.robot.tool || physics.robot.floats();
    for (int i = 0; follows && i < 3; ++i) shot_.centre[i] += 0.25 * (centre[i] - shot_.centre[i]);
    constexpr sim::Vector3 kSide = {0.42, -0.83, 0.36};
    mju_addScl3(shot_.eye.data(), shot_.centre.data(), kSide.data(), distance_m_);
    shot_.eye[2] =
        std::max(shot_.eye[2], physics.ground.HeightUnder(shot_.eye) + 0.2 * distance_m_);
    for (int i = 0; i < task_.experiment().commands_size(); ++i) {
      const task::CommandKind kind = task::KindOf(task_.experiment().commands(i));
      if (kind == task::CommandKind::kPoint || kind == task::CommandKind::kToolPose)
        shot_.marker = {command[0], command[1], command[2]};
      command = command.subspan(task_.commands[i].term.size);
    }
    return shot_;
  }

 private:
  void Frame(const sim::MutablePhysics& physics, const double* centre) {
    mju_copy3(shot_.centre.data(), centre);
    if (physics.robot.tool) {
      const sim::Vector3 tool = physics.robot.tool->PoseIn(physics.data).position;
      for (int i = 0; i < 3; ++i) shot_.centre[i] = std::lerp(centre[i], tool[i], 0.3);
    }
    double radius_m = 0.15;
    for (ptrdiff_t geom = 0; geom < physics.model.ngeom; ++geom) {
      if (physics.robot.owns_geom[geom])
        radius_m =
            std::max(radius_m, mju_dist3(&physics.data.geom_xpos[3 * geom], shot_.centre.data()) +
                                   physics.model.geom_rbound[geom]);
    }
    distance_m_ = 3.6 * radius_m;
  }

  const task::Task& task_;
  Shot shot_{};
  double distance_m_ = 0;
};

// The colour of a camera's pixel. In a depth image, near is bright and a missing return is red.
Colour ColourOf(std::span<const float> pixel, float farthest) {
  const auto byte = [](float value) {
    return static_cast<uint8_t>(255 * std::clamp(value, 0.0F, 1.0F));
  };
  if (pixel.size() == 3) return {byte(pixel[0]), byte(pixel[1]), byte(pixel[2])};
  const uint8_t grey = byte(1.2F - pixel[0] / farthest);
  return pixel[0] == 0 ? Colour{160, 0, 0} : Colour{grey, grey, grey};
}

// Draws the policy's camera images side by side from the top left corner, as far as they fit.
void InsetCameras(const task::Environment& environment, Image& picture) {
  std::span<const float> inputs = environment.inputs();
  int left = 0;
  for (const policy::InputSpec& input : environment.task().actor.spec.inputs) {
    const std::span<const float> values = inputs.first(input.size);
    inputs = inputs.subspan(input.size);
    const auto [height, width, channels] = input.image;
    if (channels == 0) continue;
    const int zoom = std::max(1, picture.height / 2 / height);
    const float farthest = std::ranges::max(values);
    for (ptrdiff_t y = 0; y < std::min(height * zoom, picture.height); ++y) {
      for (ptrdiff_t x = 0; x < std::min(width * zoom, picture.width - left); ++x) {
        picture.pixels[y * picture.width + left + x] =
            ColourOf(values.subspan((y / zoom * width + x / zoom) * channels, channels), farthest);
      }
    }
    left += (width + 1) * zoom;
  }
}

}  // namespace

absl::StatusOr<proto::PlayReport> Play(const SubjectOptions& subject_options,
                                       const PlayOptions& options, Trials& trials) {
  const bool is_gif = absl::EndsWithIgnoreCase(options.file, ".gif");
  if (!is_gif && !absl::EndsWithIgnoreCase(options.file, ".mp4"))
    return absl::InvalidArgumentError("--out: " + Quoted(options.file) +
                                      " must end in .mp4 or .gif");
  ABSL_ASSIGN_OR_RETURN(
      const OutputFile file,
      OutputFile::Claim(options.file, {"play", is_gif ? OutputFormat::kGif : OutputFormat::kMp4}));
  ABSL_ASSIGN_OR_RETURN(const Subject subject, LoadAnySubject(subject_options));
  const task::Task& task = *subject.scenario.task;
  ABSL_RETURN_IF_ERROR(rollout::CheckEngine(task, options.engine));
  proto::EvaluationUnit unit;
  unit.set_seed(trials.seed);
  unit.set_first_episode(options.episode);
  unit.set_episodes(1);
  unit.set_safety(subject.scenario.safety);
  if (options.worst_of > 0) {
    ABSL_ASSIGN_OR_RETURN(const Episodes all,
                          trials.Run(subject.scenario, {.label = "finding the worst",
                                                        .episodes = options.worst_of,
                                                        .engine = options.engine}));
    unit.set_first_episode(SummarizeEpisodes(task, all).worst_episode());
  }

  const std::unique_ptr<VideoEncoder> encoder = is_gif ? MakeGifEncoder() : MakeMp4Encoder();
  const double seconds =
      std::min<double>(task.experiment().episode().length_s(), options.seconds.value_or(kLongestS));
  const int most_frames = static_cast<int>(std::ceil(seconds * kFramesPerSecond));
  Image image{options.width / 2 * 2, options.width * 9 / 32 * 2};
  ThreadPool pool(trials.threads - 1);
  Camera camera(task);
  // Poses are computed in a copy, since updating the simulator's own data would change the episode.
  const sim::DataPtr posed(mj_makeData(task.world.model.get()));
  absl::Status status;
  int frames = 0;
  int steps = 0;
  rollout::EvaluationRunner runner(subject.scenario.task, options.engine);
  runner.set_watcher([&](task::Environment& environment, sim::State state) {
    const sim::MutablePhysics live = environment.simulator().physics();
    mju_copy(posed->qpos, live.data.qpos, static_cast<int>(live.model.nq));
    mj_fwdKinematics(&live.model, posed.get());
    const double until_s = (steps++ + 0.5) * task.world.period_s();
    for (; status.ok() && frames < most_frames && frames < until_s * kFramesPerSecond; ++frames) {
      Render(live.model, *posed,
             camera.Next({live.model, *posed, live.robot, live.slots, state, live.ground},
                         environment.Commands(state)),
             pool, image);
      InsetCameras(environment, image);
      status = encoder->Add(image);
      trials.show(static_cast<double>(frames) / most_frames,
                  absl::StrCat("frame ", frames, " of ", most_frames));
    }
  });
  ABSL_ASSIGN_OR_RETURN(const rollout::Actor actor,
                        rollout::Actor::Create(task, subject.scenario.version));
  ABSL_ASSIGN_OR_RETURN(const Episodes played, runner.Run(actor, unit));
  ABSL_RETURN_IF_ERROR(status);
  ABSL_RETURN_IF_ERROR(file.Write(encoder->Finish()));

  proto::PlayReport report;
  report.set_file(options.file);
  report.set_episode(unit.first_episode());
  report.set_success(played[0].success());
  if (!report.success()) report.set_failure(CauseOfFailure(task, played[0]));
  report.set_length_s(played[0].steps() * task.world.period_s());
  report.set_frames(frames);
  return report;
}

}  // namespace landfall::transfer

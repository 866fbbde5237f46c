#include "transfer/video/play.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/output_file.h"
#include "common/base/text.h"
#include "task/rollout/evaluation_runner.h"
#include "transfer/eval/summary.h"
#include "transfer/video/embree_meshes.h"
#include "transfer/view/log_replay.h"

namespace landfall::transfer {
namespace {

// Keeps a file well within MP4's 32-bit sizes.
constexpr int kLongestS = 600;

static_assert(LogReplay::kFramesPerSecond == kFramesPerSecond);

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
    const int zoom = std::max(1, std::min(picture.height / 2 / height, picture.width / 3 / width));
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

std::optional<sim::Vector3> GoalOf(const task::Task& task, std::span<const double> commands) {
  for (int i = 0; i < task.experiment().commands_size(); ++i) {
    const task::CommandKind kind = task::KindOf(task.experiment().commands(i));
    if (kind == task::CommandKind::kPoint || kind == task::CommandKind::kToolPose)
      return sim::Vector3{commands[0], commands[1], commands[2]};
    commands = commands.subspan(task.commands[i].term.size);
  }
  return std::nullopt;
}

// Turns poses into the frames of a video.
class Film {
 public:
  Film(const sim::World& world, const TrackingCamera& camera, const PlayOptions& options,
       const Trials& trials)
      : world_(world),
        camera_(camera),
        meshes_(IndexMeshes(*world.model)),
        posed_(mj_makeData(world.model.get())),
        ghost_(mj_makeData(world.model.get())),
        image_{options.width / 2 * 2, options.width * 9 / 32 * 2},
        pool_(trials.threads - 1) {}

  // The poses are computed in a copy, since updating a simulator's own data would change its
  // episode.
  Image& Draw(const mjModel& model, const double* positions,
              const std::optional<sim::Vector3>& goal, const double* ghost_positions = nullptr) {
    Pose(model, positions, *posed_);
    Shot shot = camera_.Next(model, *posed_, goal);
    const sim::Ground ground(model, *posed_, model.body_rootid[world_.robot.base_body]);
    const double distance_m = mju_dist3(shot.eye.data(), shot.centre.data());
    shot.eye[2] = std::max(shot.eye[2], ground.HeightUnder(shot.eye) + 0.1 * distance_m);
    if (ghost_positions != nullptr) {
      Pose(model, ghost_positions, *ghost_);
      shot.ghost = ghost_.get();
    }
    Render(model, *posed_, *meshes_, shot, pool_, image_);
    return image_;
  }

 private:
  static void Pose(const mjModel& model, const double* positions, mjData& data) {
    std::copy_n(positions, model.nq, data.qpos);
    mj_fwdKinematics(&model, &data);
  }

  const sim::World& world_;
  TrackingCamera camera_;
  std::unique_ptr<sim::MeshIndex> meshes_;
  sim::DataPtr posed_;
  sim::DataPtr ghost_;
  Image image_;
  ThreadPool pool_;
};

int FramesIn(double seconds, const PlayOptions& options) {
  return static_cast<int>(std::ceil(
      std::min<double>(seconds, options.seconds.value_or(kLongestS)) * kFramesPerSecond - 1e-9));
}

void ShowFrame(int frame, int frames, const Trials& trials) {
  trials.show(static_cast<double>(frame) / frames, absl::StrCat("frame ", frame, " of ", frames));
}

absl::StatusOr<proto::PlayReport> PlayLog(SubjectOptions subject, const PlayOptions& options,
                                          const Trials& trials, VideoEncoder& encoder) {
  if (options.worst_of > 0 || options.episode > 0 || options.engine != sim::EngineKind::kMujoco ||
      subject.guarded)
    return absl::InvalidArgumentError(
        "a log is replayed from its start and in MuJoCo, so it takes no --episode, --worst, "
        "--engine or --safety-layer");
  const std::string log = std::exchange(subject.run, options.robot);
  ABSL_ASSIGN_OR_RETURN(const auto replay, LogReplay::Open(log, subject));
  const sim::World& world = replay->task().world;
  ABSL_ASSIGN_OR_RETURN(const TrackingCamera camera, TrackingCamera::Create(world, options.camera));
  Film film(world, camera, options, trials);
  const int frames = FramesIn(static_cast<double>(replay->frames()) / kFramesPerSecond, options);
  for (int i = 0; i < frames; ++i) {
    const LogReplay::Frame& frame = replay->At(i);
    ABSL_RETURN_IF_ERROR(encoder.Add(
        film.Draw(*world.model, frame.simulated.data(), std::nullopt, frame.logged.data())));
    ShowFrame(i, frames, trials);
  }
  proto::PlayReport report;
  report.set_length_s(static_cast<double>(frames) / kFramesPerSecond);
  report.set_frames(frames);
  return report;
}

absl::StatusOr<proto::PlayReport> PlayEpisode(const SubjectOptions& subject,
                                              const PlayOptions& options, Trials& trials,
                                              VideoEncoder& encoder) {
  if (!options.robot.empty())
    return absl::InvalidArgumentError("--experiment is only for a log, and " + subject.run +
                                      " is not one");
  ABSL_ASSIGN_OR_RETURN(const Source source, LoadSource(subject));
  const Scenario& scenario = source.scenario;
  const task::Task& task = *scenario.task;
  ABSL_RETURN_IF_ERROR(rollout::CheckEngine(task, options.engine));
  ABSL_ASSIGN_OR_RETURN(const TrackingCamera camera,
                        TrackingCamera::Create(task.world, options.camera));
  proto::EvaluationUnit unit;
  unit.set_seed(trials.seed);
  unit.set_first_episode(options.episode);
  unit.set_episodes(1);
  unit.set_safety(scenario.safety);
  if (options.worst_of > 0) {
    ABSL_ASSIGN_OR_RETURN(const Episodes all, trials.Run(scenario, {.label = "finding the worst",
                                                                    .episodes = options.worst_of,
                                                                    .engine = options.engine}));
    unit.set_first_episode(SummarizeEpisodes(task, all).worst_episode());
  }

  Film film(task.world, camera, options, trials);
  const int most_frames = FramesIn(task.experiment().episode().length_s(), options);
  absl::Status status;
  int frames = 0;
  int steps = 0;
  rollout::EvaluationRunner runner(scenario.task, options.engine);
  runner.set_watcher([&](task::Environment& environment, sim::State state) {
    const sim::MutablePhysics live = environment.simulator().physics();
    const double until_s = (steps++ + 0.5) * task.world.period_s();
    for (; status.ok() && frames < most_frames && frames < until_s * kFramesPerSecond; ++frames) {
      Image& image =
          film.Draw(live.model, live.data.qpos, GoalOf(task, environment.Commands(state)));
      InsetCameras(environment, image);
      status = encoder.Add(image);
      ShowFrame(frames, most_frames, trials);
    }
  });
  ABSL_ASSIGN_OR_RETURN(const rollout::Actor actor, rollout::Actor::Create(task, scenario.version));
  ABSL_ASSIGN_OR_RETURN(const Episodes played, runner.Run(actor, unit));
  ABSL_RETURN_IF_ERROR(status);

  proto::PlayReport report;
  report.set_episode(unit.first_episode());
  report.set_success(played[0].success());
  if (!report.success()) report.set_failure(CauseOfFailure(task, played[0]));
  report.set_length_s(played[0].steps() * task.world.period_s());
  report.set_frames(frames);
  return report;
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
  const std::unique_ptr<VideoEncoder> encoder = is_gif ? MakeGifEncoder() : MakeMp4Encoder();
  ABSL_ASSIGN_OR_RETURN(proto::PlayReport report,
                        KindOfSource(subject_options.run) == SourceKind::kLog
                            ? PlayLog(subject_options, options, trials, *encoder)
                            : PlayEpisode(subject_options, options, trials, *encoder));
  ABSL_RETURN_IF_ERROR(file.Write(encoder->Finish()));
  report.set_file(options.file);
  return report;
}

}  // namespace landfall::transfer

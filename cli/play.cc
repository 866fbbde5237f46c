#include "transfer/video/play.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/trial_flags.h"
#include "transfer/view/source.h"

namespace landfall::cli {
namespace {

struct Play {
  static constexpr int kWorstOf = 100;

  void Declare(program::Arguments& arguments) {
    flags.DeclareRun(arguments, "SOURCE",
                     "A run, an export, a log, or an experiment to show with zero actions");
    arguments.RequiredText("--out", "VIDEO", options.file,
                           "The video to write; its name must end in .mp4 or .gif");
    arguments.Number("--episode", 0, 1'000'000'000, episode,
                     "The episode to render, numbered as in `eval`; by default, 0");
    arguments.Flag("--worst", worst, "Render the worst of `eval`'s episodes instead");
    arguments.Number("--episodes", 1, 1'000'000, episodes,
                     "How many episodes --worst chooses from; by default, 100");
    arguments.Real("--length-s", 0.001, 600, options.seconds,
                   "Render only this many seconds from the start of the episode");
    arguments.Number("--width", 64, 1920, options.width, "The video's width, in pixels");
    arguments.Real("--azimuth-deg", -360, 360, options.camera.azimuth_deg,
                   "Where the camera stands, from the world's x axis towards y; by default, -63");
    arguments.Real("--elevation-deg", -89, 89, options.camera.elevation_deg,
                   "The camera's angle above the horizon; by default, 21");
    arguments.Real("--distance-m", 0.01, 1000, options.camera.distance_m,
                   "The camera's distance; by default, the robot and its goal stay in view");
    arguments.Text("--follow", "FRAME", options.camera.follow,
                   "The site, body or geom to keep in the middle of the picture");
    arguments.Text("--experiment", "FILE", options.robot,
                   "For a log: the experiment, rig, run or export that has its robot");
    flags.DeclareStageAndEngine(arguments);
    flags.DeclareConditions(arguments);
  }

  absl::Status Run(program::Output& output) {
    if (worst && episode.has_value())
      return absl::InvalidArgumentError(
          "--episode and --worst each choose the episode; give only one of them");
    if (!worst && episodes.has_value())
      return absl::InvalidArgumentError(
          "--episodes needs --worst; to render one episode, give --episode");
    options.episode = episode.value_or(0);
    options.worst_of = worst ? episodes.value_or(kWorstOf) : 0;
    options.engine = flags.engine();
    ABSL_ASSIGN_OR_RETURN(const proto::PlayReport report,
                          flags.WithTrials([this](transfer::Trials& trials) {
                            return transfer::Play(flags.subject(), options, trials);
                          }));
    const std::string subject =
        transfer::KindOfSource(flags.subject().run) == transfer::SourceKind::kLog
            ? "the log, in orange, over its simulated replay"
            : absl::StrFormat("episode %d, which %s after %.2f s", report.episode(),
                              report.success() ? "succeeded" : "failed (" + report.failure() + ")",
                              report.length_s());
    output.Print(report,
                 absl::StrFormat("%s: %d frames of %s\n", report.file(), report.frames(), subject));
    return absl::OkStatus();
  }

  TrialFlags flags;
  transfer::PlayOptions options;
  std::optional<int> episode;
  std::optional<int> episodes;
  bool worst = false;
};

}  // namespace

program::Command PlayCommand() {
  return program::MakeCommand<Play>(
      "play", "Render an episode or a log to MP4 or GIF, without needing a display.",
      "landfall play runs/walk --out worst.mp4 --worst");
}

}  // namespace landfall::cli

#include "transfer/video/play.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/trial_flags.h"

namespace landfall::cli {
namespace {

struct Play {
  static constexpr int kWorstOf = 100;

  void Declare(program::Arguments& arguments) {
    flags.DeclareRun(arguments);
    arguments.RequiredText("--out", "VIDEO", options.file, "A file that ends in .mp4 or .gif");
    arguments.Number("--episode", 0, 1'000'000'000, episode,
                     "Which of eval's episodes; by default, 0");
    arguments.Flag("--worst", worst, "The worst of eval's episodes instead");
    arguments.Number("--episodes", 1, 1'000'000, episodes,
                     "How many --worst chooses from; by default, 100");
    arguments.Real("--length-s", 0.001, 600, options.seconds, "Only the start of the episode");
    arguments.Number("--width", 64, 1920, options.width, "In pixels");
    flags.DeclareStageAndEngine(arguments);
    flags.DeclareConditions(arguments);
  }

  absl::Status Run(program::Output& output) {
    if (worst ? episode.has_value() : episodes.has_value())
      return absl::InvalidArgumentError("give either --episode, or --worst with --episodes");
    options.episode = episode.value_or(0);
    options.worst_of = worst ? episodes.value_or(kWorstOf) : 0;
    options.in_bullet = flags.in_bullet();
    ABSL_ASSIGN_OR_RETURN(const proto::PlayReport report,
                          flags.WithTrials([this](transfer::Trials& trials) {
                            return transfer::Play(flags.subject(), options, trials);
                          }));
    output.Print(report,
                 absl::StrFormat("%s: %d frames of episode %d, which %s after %.2f s\n",
                                 report.file(), report.frames(), report.episode(),
                                 report.success() ? "succeeded" : "failed by " + report.failure(),
                                 report.length_s()));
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
  return program::MakeCommand<Play>("play", "Render an episode to MP4 or GIF, with no display.",
                                    "landfall play runs/walk --out worst.mp4 --worst");
}

}  // namespace landfall::cli

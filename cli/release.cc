#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/eval_text.h"
#include "cli/trial_flags.h"
#include "transfer/export/export.h"
#include "transfer/gate/gate.h"
#include "transfer/video/play.h"

namespace landfall::cli {
namespace {

// The commands between a trained run and a robot.

// The progress line is gone by the time that `work` has returned.
template <typename Work>
std::invoke_result_t<Work, transfer::Trials&> WithTrials(const TrialFlags& flags, Work work) {
  telemetry::Progress progress;
  ABSL_ASSIGN_OR_RETURN(transfer::Trials trials, flags.MakeTrials(progress));
  return work(trials);
}

struct Gate {
  void Declare(program::Arguments& arguments) {
    flags.DeclareRun(arguments);
    arguments.Text("--out", "FILE", page,
                   "The HTML report; by default, RUN/gate.html. The verdict stays in RUN");
    flags.DeclareConditions(arguments);
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const proto::GateReport report,
                          WithTrials(flags, [this](transfer::Trials& trials) {
                            return transfer::RunGate(flags.subject(), page, trials);
                          }));
    output.Print(report, GateText(report));
    std::vector<std::string> failed;
    for (const proto::GateCheck& check : report.checks()) {
      if (!check.passed()) failed.push_back(check.name());
    }
    return report.passed() ? absl::OkStatus()
                           : absl::AbortedError("not passed: " + absl::StrJoin(failed, ", "));
  }

  TrialFlags flags;
  std::string page;
};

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
                          WithTrials(flags, [this](transfer::Trials& trials) {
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

struct Export {
  void Declare(program::Arguments& arguments) {
    flags.DeclareRun(arguments);
    arguments.RequiredText("--out", "DIR", folder, "A new or empty folder, or an earlier export");
    arguments.Texts("--set", "KEY=VALUE", overrides, "Change a key under safety; may be repeated");
  }

  absl::Status Run(program::Output& output) const {
    transfer::SubjectOptions subject = flags.subject();
    subject.overrides = overrides;
    ABSL_ASSIGN_OR_RETURN(const proto::ExportReport report, transfer::Export(subject, folder));
    for (const std::string& warning : report.warnings()) LOG(WARNING) << warning;
    output.Print(report,
                 absl::StrFormat("exported to %s\n  files    %s\n  weights  %s\n  gate     %s\n",
                                 folder, absl::StrJoin(report.files(), ", "),
                                 report.weights_sha256(), report.verdict()));
    return absl::OkStatus();
  }

  TrialFlags flags;
  std::string folder;
  std::vector<std::string> overrides;
};

}  // namespace

program::Command GateCommand() {
  return program::MakeCommand<Gate>(
      "gate", "Judge a policy before it meets a robot; exit with 1 unless it passes.",
      "landfall gate runs/walk --set gate.sweep_episodes=0");
}

program::Command PlayCommand() {
  return program::MakeCommand<Play>("play", "Render an episode to MP4 or GIF, with no display.",
                                    "landfall play runs/walk --out worst.mp4 --worst");
}

program::Command ExportCommand() {
  return program::MakeCommand<Export>("export", "Write a policy as ONNX and for the C runtime.",
                                      "landfall export runs/walk --out exports/walk");
}

}  // namespace landfall::cli

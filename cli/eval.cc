#include "absl/status/status_macros.h"
#include "cli/commands.h"
#include "cli/eval_text.h"
#include "cli/trial_flags.h"
#include "transfer/eval/evaluate.h"

namespace landfall::cli {
namespace {

constexpr int kSweepEpisodes = 32;

struct Eval {
  void Declare(program::Arguments& arguments) {
    flags.DeclareRun(arguments);
    arguments.Number("--episodes", 1, 1'000'000, options.episodes, "How many episodes to run");
    arguments.Number("--draws", 0, 10'000, draws,
                     "Physics settings to draw for the 5th percentile; by default, --episodes / "
                     "10, at most 100");
    arguments.Number("--episodes-per-draw", 1, 100, options.episodes_per_draw,
                     "How many episodes to run in each of those physics settings");
    arguments.Flag("--stress", stress,
                   "Also test wider randomizer ranges, and sweep each one until success collapses");
    arguments.Text("--against", "RUN", against.run,
                   "A baseline run to compare with, on the same episodes");
    arguments.Text("--against-checkpoint", "WHICH", against.checkpoint,
                   "The baseline's checkpoint; takes the same values as --checkpoint");
    flags.DeclareStageAndEngine(arguments);
    flags.DeclareConditions(arguments);
  }

  absl::Status Run(program::Output& output) {
    options.engine = flags.engine();
    options.draws = draws.value_or(std::min(100, options.episodes / 10));
    if (stress) options.sweep_episodes = kSweepEpisodes;
    ABSL_ASSIGN_OR_RETURN(const proto::EvalReport report, EvaluateWithProgress());
    output.Print(report, EvalText(report));
    return absl::OkStatus();
  }

  [[nodiscard]] absl::StatusOr<proto::EvalReport> EvaluateWithProgress() const {
    telemetry::Progress progress;
    ABSL_ASSIGN_OR_RETURN(transfer::Trials trials, flags.MakeTrials(progress));
    ABSL_ASSIGN_OR_RETURN(const transfer::Subject subject,
                          transfer::LoadAnySubject(flags.subject()));
    ABSL_ASSIGN_OR_RETURN(transfer::Evaluation evaluation,
                          transfer::Evaluate(subject, options, trials));
    if (!against.run.empty()) {
      ABSL_ASSIGN_OR_RETURN(*evaluation.report.mutable_against(),
                            transfer::CompareWith(against, subject.scenario, evaluation, trials));
    }
    return evaluation.report;
  }

  TrialFlags flags;
  transfer::EvaluationOptions options;
  std::optional<int> draws;
  bool stress = false;
  transfer::SubjectOptions against;
};

}  // namespace

program::Command EvalCommand() {
  return program::MakeCommand<Eval>(
      "eval", "Score a run's policy on seeded episodes, without exploration noise.",
      "landfall eval runs/walk --episodes 500 --set commands.velocity.vx_m_s=0.5");
}

}  // namespace landfall::cli

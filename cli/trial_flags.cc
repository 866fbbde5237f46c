#include "cli/trial_flags.h"

#include "absl/status/status_macros.h"
#include "common/base/machine.h"

namespace landfall::cli {

void TrialFlags::DeclareRun(program::Arguments& arguments, const std::string& kind,
                            const std::string& help) {
  arguments.RequiredText("run", kind, subject_.run, help);
  arguments.Text("--checkpoint", "WHICH", subject_.checkpoint,
                 "The checkpoint: latest, best, a sample count, or teacher (eval and play only)");
}

void TrialFlags::DeclareStageAndEngine(program::Arguments& arguments) {
  arguments.Number("--stage", 0, 1000, subject_.stage,
                   "The curriculum stage whose ranges to use; by default, the last");
  arguments.Choice("--engine", {"mujoco", "lanes", "bullet"}, engine_, "The physics engine");
  arguments.Flag("--safety-layer", subject_.guarded,
                 "Run behind the runtime's safety layer, as the gate does");
}

void TrialFlags::DeclareConditions(program::Arguments& arguments) {
  arguments.Number("--seed", 0, 1'000'000'000, seed_,
                   "The seed of the episodes, which always differ from the training episodes");
  arguments.Text("--conditions", "FILE", subject_.conditions,
                 "Another experiment file, which supplies everything except the controller");
  arguments.Texts("--set", "KEY=VALUE", subject_.overrides,
                  "Change the conditions, such as a command's range; may be repeated");
  arguments.Number("--threads", 1, 4096, threads_,
                   "Threads to use; by default, one per core. The result does not depend on it");
  learner_.DeclareOptional(arguments);
}

absl::StatusOr<transfer::Trials> TrialFlags::MakeTrials(telemetry::Progress& progress) const {
  transfer::Trials trials{
      .seed = seed_,
      .threads = threads_.value_or(UsableCpuCount()),
      .show = [&progress](double done, const std::string& text) { progress.Show(done, text); }};
  if (!learner_.is_given()) return trials;
  ABSL_ASSIGN_OR_RETURN(trials.fleet, learner_.Client());
  return trials;
}

}  // namespace landfall::cli

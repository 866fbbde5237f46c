#pragma once

#include <type_traits>

#include "absl/status/status_macros.h"
#include "cli/remote.h"
#include "common/program/command_line.h"
#include "common/telemetry/progress.h"
#include "transfer/eval/trials.h"

namespace landfall::cli {

// The flags shared by the commands that load a run's policy: eval, gate, play and export.
class TrialFlags {
 public:
  // Declares the RUN argument and --checkpoint.
  void DeclareRun(program::Arguments& arguments, const std::string& kind = "RUN",
                  const std::string& help = "A run's folder");
  void DeclareStageAndEngine(program::Arguments& arguments);
  // Call this after the command's own flags, because it ends with the learner's flags.
  void DeclareConditions(program::Arguments& arguments);

  [[nodiscard]] const transfer::SubjectOptions& subject() const { return subject_; }
  [[nodiscard]] sim::EngineKind engine() const { return sim::EngineNamed(engine_); }
  // `progress` must outlive the result.
  absl::StatusOr<transfer::Trials> MakeTrials(telemetry::Progress& progress) const;

  // Calls `work` with trials that show a progress line. The line is erased before this returns.
  template <typename Work>
  std::invoke_result_t<Work, transfer::Trials&> WithTrials(Work work) const {
    telemetry::Progress progress;
    ABSL_ASSIGN_OR_RETURN(transfer::Trials trials, MakeTrials(progress));
    return work(trials);
  }

 private:
  transfer::SubjectOptions subject_;
  std::string engine_ = "mujoco";
  int seed_ = 0;
  std::optional<int> threads_;
  Remote learner_;
};

}  // namespace landfall::cli

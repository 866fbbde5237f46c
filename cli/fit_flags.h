// The flags shared by the commands that work on a robot's logs: excite, identify, compare, refine.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/log/log.h"
#include "common/base/machine.h"
#include "common/program/command_line.h"
#include "common/telemetry/progress.h"
#include "transfer/compare/run_fit.h"
#include "transfer/replay/replay.h"

namespace landfall::cli {

// Declares the RIG argument and --set.
void DeclareRig(program::Arguments& arguments, std::string& rig,
                std::vector<std::string>& overrides);

// Declares the RUN and LOG arguments, --checkpoint and --rig.
void DeclareRunAndLogs(program::Arguments& arguments, transfer::LogOptions& options);

// The --threads flag, and a way to run a fit on that many threads.
struct FitThreads {
  void Declare(program::Arguments& arguments) {
    arguments.Number("--threads", 1, 4096, count,
                     "Threads to use; by default, one per core. The result does not depend on it");
  }

  // Runs `work` with a progress line, erases that line, and then logs the report's warnings.
  template <typename Work>
  std::invoke_result_t<Work, const transfer::ExecutionOptions&> Run(Work work) const {
    std::optional<telemetry::Progress> progress(std::in_place);
    auto report = work(transfer::ExecutionOptions{
        count.value_or(UsableCpuCount()), std::bind_front(&telemetry::Progress::Show, &*progress)});
    progress.reset();
    for (int i = 0; report.ok() && i < report->warnings_size(); ++i)
      LOG(WARNING) << report->warnings(i);
    return report;
  }

  std::optional<int> count;
};

}  // namespace landfall::cli

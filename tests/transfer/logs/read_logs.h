#pragma once

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "task/rollout/load.h"
#include "tests/support/fixtures.h"
#include "transfer/logs/logs.h"

namespace landfall::transfer {

// The first recording in files log0.csv, log1.csv ... with these contents, and all their warnings.
inline absl::StatusOr<Recording> Read(const Words& texts, const Words& settings = {},
                                      const std::string& rig = "tests/data/arm_rig.yaml") {
  const TempFolder temp;
  Words paths;
  for (const std::string& text : texts)
    paths.push_back(temp.Write(absl::StrCat("log", paths.size(), ".csv"), text));
  ABSL_ASSIGN_OR_RETURN(const auto file,
                        config::ReadExperimentFile(rig, settings, config::FileKind::kRig));
  ABSL_ASSIGN_OR_RETURN(const auto task, rollout::LoadTask(file));
  ABSL_ASSIGN_OR_RETURN(const LogLayout layout,
                        LogLayout::Of(file.experiment.rig().columns(), *task));
  Words warnings;
  ABSL_ASSIGN_OR_RETURN(std::vector<Recording> recordings,
                        ReadLogs(paths, layout, *task, warnings));
  ABSL_RETURN_IF_ERROR(CheckPlausible(recordings.front(), *task));
  recordings.front().warnings = warnings;
  return std::move(recordings.front());
}

}  // namespace landfall::transfer

#pragma once

#include "absl/status/status.h"
#include "common/base/output_file.h"
#include "common/store/run_folder.h"
#include "transfer/report/html.h"

namespace landfall::transfer {

// While a run trains, its page loads itself again this often.
inline constexpr int kTrainingPageIntervalS = 15;

// The main curves of the run's metrics.csv, or a note if it has none.
html::Html LearningCurves(const store::RunFolder& run);

// Claims the run's training.html. Call it before training, to learn early whether the page can be
// written afterwards.
absl::StatusOr<OutputFile> ClaimTrainingPage(const store::RunFolder& run);

// Writes training.html into the run, with the main curves and every reward term and measure.
absl::Status WriteTrainingPage(const store::RunFolder& run);

}  // namespace landfall::transfer

#pragma once

#include <string>

#include "common/store/state_text.h"
#include "common/telemetry/progress.h"
#include "proto/report.pb.h"

namespace landfall::cli {

// Text for people shows StateText, never the raw `summary.state()`.
using store::StateText;

// The success rate, such as "93%", or "-" until the current stage has counted an episode.
std::string SuccessText(const proto::Summary& summary);

// Updates the progress line, which fits in 80 columns.
void ShowProgress(const proto::Summary& summary, telemetry::Progress& progress);

// The summary as a heading and a small table, for the terminal.
std::string SummaryText(const proto::Summary& summary);

}  // namespace landfall::cli

#pragma once

#include <string>

#include "common/telemetry/progress.h"
#include "proto/report.pb.h"

namespace landfall::cli {

// "93%", or "-" until the current stage has counted an episode.
std::string SuccessText(const proto::Summary& summary);

// One line, within 80 columns.
void ShowProgress(const proto::Summary& summary, telemetry::Progress& progress);

// A few aligned lines.
std::string SummaryText(const proto::Summary& summary);

}  // namespace landfall::cli

// Charts of the columns of metrics.csv, for one run or for several together.
#pragma once

#include <map>
#include <span>
#include <string>

#include "common/store/run_folder.h"
#include "transfer/report/chart.h"

namespace landfall::transfer {

struct RunCurves {
  // The run's name in a legend.
  std::string label;
  // By column: at most 400 means of consecutive rows, over millions of samples.
  std::map<std::string, html::Points> columns;
};

// Rows and cells that cannot be read are left out.
RunCurves ReadCurves(const store::RunFolder& run);

// The curves that show whether the runs learn, or a note if there are none.
html::Html MainCharts(std::span<const RunCurves> runs);
// The main curves, the reward terms, the measures and the updates, each under a heading.
html::Html AllCharts(std::span<const RunCurves> runs);

}  // namespace landfall::transfer

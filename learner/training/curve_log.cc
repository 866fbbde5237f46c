#include "learner/training/curve_log.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"
#include "proto/tensorboard.pb.h"

namespace landfall::learner {
namespace {

std::string Cell(double value) {
  if (!std::isfinite(value)) return "";
  return absl::StrFormat("%.*g", value == std::floor(value) ? 16 : 7, value);
}

// The header, and the file's rows up to `samples`. Cells are found by their column's name, since a
// release may add curves.
std::string RowsUpTo(const std::filesystem::path& file, const std::vector<Curve>& curves,
                     int64_t samples) {
  std::ifstream earlier(file);
  std::string line;
  std::getline(earlier, line);
  const std::vector<std::string> names = absl::StrSplit(line, ',');
  std::vector<size_t> columns;
  std::string kept;
  for (const Curve& curve : curves) {
    absl::StrAppend(&kept, columns.empty() ? "" : ",", curve.name);
    columns.push_back(std::ranges::find(names, curve.name) - names.begin());
  }
  // A line that the end of the file cuts off was being written in a crash.
  while (std::getline(earlier, line) && !earlier.eof()) {
    const std::vector<std::string_view> cells = absl::StrSplit(line, ',');
    if (int64_t at = 0; !absl::SimpleAtoi(cells[0], &at) || at > samples) continue;
    const auto cell_in = [&cells](std::string* out, size_t column) {
      if (column < cells.size()) out->append(cells[column]);
    };
    absl::StrAppend(&kept, "\n", absl::StrJoin(columns, ",", cell_in));
  }
  return kept + "\n";
}

}  // namespace

absl::StatusOr<CurveLog> CurveLog::Open(const store::RunFolder& folder, std::vector<Curve> curves,
                                        int64_t samples) {
  ABSL_RETURN_IF_ERROR(
      WriteFileAtomically(folder.metrics_file(), RowsUpTo(folder.metrics_file(), curves, samples)));
  return CurveLog(folder, std::move(curves));
}

absl::Status CurveLog::Add(const UpdateReport& report) const {
  std::vector<std::string> cells;
  proto::BoardEvent event;
  event.set_step(report.summary.samples());
  for (const Curve& curve : curves_) {
    const double value = curve.value(report);
    cells.push_back(Cell(value));
    if (!std::isfinite(value) || &curve == &curves_.front()) continue;
    proto::BoardEvent::Scalar& scalar = *event.mutable_scalars()->add_values();
    scalar.set_tag(curve.name);
    scalar.set_value(static_cast<float>(value));
  }
  ABSL_RETURN_IF_ERROR(AppendToFile(folder_.metrics_file(), absl::StrJoin(cells, ",") + "\n"));
  return events_.Add(std::move(event));
}

}  // namespace landfall::learner

#include "learner/training/curve_log.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>
#include <string>

#include "absl/crc/crc32c.h"
#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "proto/tensorboard.pb.h"

namespace landfall::learner {
namespace {

std::string Cell(double value) {
  if (!std::isfinite(value)) return "";
  return absl::StrFormat("%.*g", value == std::floor(value) ? 16 : 7, value);
}

template <typename Number>
std::string BytesOf(Number value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(value)>>(value);
  return {bytes.data(), bytes.size()};
}

// TensorFlow's record framing: the length and the data, each followed by its masked CRC-32C.
std::string Framed(const proto::BoardEvent& event) {
  const auto checked = [](const std::string& bytes) {
    const auto crc = static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
    return bytes + BytesOf(std::rotr(crc, 15) + 0xa282ead8U);
  };
  const std::string data = event.SerializeAsString();
  return checked(BytesOf(uint64_t{data.size()})) + checked(data);
}

proto::BoardEvent EventNow() {
  proto::BoardEvent event;
  event.set_wall_time(absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch()));
  return event;
}

// With the header. Cells are found by their column's name, since a release may add curves.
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

std::string EventsUpTo(const std::filesystem::path& file, int64_t samples) {
  constexpr size_t kHeader = sizeof(uint64_t) + sizeof(uint32_t);
  const std::string earlier = ReadFile(file, std::numeric_limits<size_t>::max()).value_or("");
  std::string_view rest = earlier;
  for (proto::BoardEvent event; rest.size() > kHeader;) {
    uint64_t length = 0;
    std::memcpy(&length, rest.data(), sizeof(length));
    if (!event.ParseFromString(rest.substr(kHeader, length)) || event.step() > samples) break;
    const std::string whole = Framed(event);
    if (!rest.starts_with(whole)) break;
    rest.remove_prefix(whole.size());
  }
  if (rest.size() < earlier.size()) return earlier.substr(0, earlier.size() - rest.size());
  proto::BoardEvent first = EventNow();
  first.set_file_version("brain.Event:2");
  return Framed(first);
}

}  // namespace

absl::StatusOr<CurveLog> CurveLog::Open(const store::RunFolder& folder, std::vector<Curve> curves,
                                        int64_t samples) {
  ABSL_RETURN_IF_ERROR(
      WriteFileAtomically(folder.metrics_file(), RowsUpTo(folder.metrics_file(), curves, samples)));
  ABSL_RETURN_IF_ERROR(
      WriteFileAtomically(folder.events_file(), EventsUpTo(folder.events_file(), samples)));
  return CurveLog(folder, std::move(curves));
}

absl::Status CurveLog::Add(const UpdateReport& report) const {
  std::vector<std::string> cells;
  proto::BoardEvent event = EventNow();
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
  return AppendToFile(folder_.events_file(), Framed(event));
}

}  // namespace landfall::learner

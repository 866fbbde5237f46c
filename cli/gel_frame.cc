#include "transfer/identify/gel_frame.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "common/base/text.h"
#include "common/config/scalar.h"

namespace landfall::cli {
namespace {

// A list in YAML, with this many items on each line.
std::string WrappedList(const std::vector<std::string>& items, size_t in_a_line) {
  std::string text = "[";
  for (size_t i = 0; i < items.size(); ++i)
    absl::StrAppend(&text, i > 0 ? "," : "", i % in_a_line == 0 ? "\n      " : " ", items[i]);
  return text + "]";
}

struct GelFrame {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText(
        "frame", "FILE", frame,
        "A PNG frame of the sensor while nothing touches it, cropped to the gel");
    arguments.Text("--signal", "NAME", signal, "The sensor's name under `signals`");
  }

  absl::Status Run(program::Output& output) const {
    if (!config::IsName(signal))
      return absl::InvalidArgumentError(
          "--signal must be a letter followed by letters, digits and '_', not " + Quoted(signal));
    ABSL_ASSIGN_OR_RETURN(const proto::GelFrameReport report, transfer::MeasureGelFrame(frame));
    std::vector<std::string> levels;
    for (const double level : report.background()) levels.push_back(absl::StrFormat("%.3f", level));
    std::vector<std::string> markers;
    for (const proto::GelFrameReport::Marker& marker : report.markers())
      markers.push_back(absl::StrFormat("[%.4f, %.4f]", marker.across(), marker.down()));
    std::string text = absl::StrFormat(
        "# From a frame of %d by %d pixels, with %d markers.\nsignals:\n  %s:\n    background: "
        "%s\n    markers: %s\n",
        report.width(), report.height(), markers.size(), signal, WrappedList(levels, 18),
        WrappedList(markers, 6));
    if (!markers.empty()) {
      absl::StrAppendFormat(&text, "    marker_size: %.4f\n    marker_contrast: %.2f\n",
                            report.marker_size(), report.marker_contrast());
    }
    output.Print(report, text);
    return absl::OkStatus();
  }

  std::string frame;
  std::string signal = "gel";
};

}  // namespace

program::Command GelFrameCommand() {
  return program::MakeCommand<GelFrame>(
      "gel-frame", "Measure an optical touch sensor's background and markers in one frame.",
      "landfall gel-frame untouched.png --signal left_gel");
}

}  // namespace landfall::cli

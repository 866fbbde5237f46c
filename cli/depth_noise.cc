#include "transfer/identify/depth_noise.h"
#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "common/telemetry/progress.h"

namespace landfall::cli {
namespace {

struct DepthNoise {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText(
        "folder", "FOLDER", options.folder,
        "A folder of 16-bit PNG depth frames, from a still camera and a still scene");
    arguments.Number("--width", 2, 128, options.width,
                     "The width of the policy's depth image, in pixels");
    arguments.Number("--unit-um", 1, 100'000, options.unit_um,
                     "The depth that a pixel value of 1 stands for, in micrometres");
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const proto::DepthNoiseReport report,
                          telemetry::ShowWhile("fitting the frames",
                                               [&] { return transfer::FitDepthNoise(options); }));
    for (const std::string& warning : report.warnings()) LOG(WARNING) << warning;
    output.Print(report, absl::StrFormat(R"(# From %d frames, at %d by %d pixels.
sensors:
  depth:  # the camera's name under `signals`
    gaussian_m: %.3g
    correlation_px: %.3g
    disparity_step_per_m: %.3g
    edge_dropout: %.3f
    edge_bleeding: %.3f
    flicker: %.3f
)",
                                         report.frames(), report.width(), report.height(),
                                         report.gaussian_m(), report.correlation_px(),
                                         report.disparity_step_per_m(), report.edge_dropout(),
                                         report.edge_bleeding(), report.flicker()));
    return absl::OkStatus();
  }

  transfer::DepthNoiseOptions options;
};

}  // namespace

program::Command DepthNoiseCommand() {
  return program::MakeCommand<DepthNoise>(
      "depth-noise", "Fit a depth camera's noise to its frames of a still scene.",
      "landfall depth-noise frames --width 32");
}

}  // namespace landfall::cli

#include "cli/commands.h"
#include "common/telemetry/console.h"

int main(int argc, char** argv) {
  using namespace landfall::cli;  // NOLINT(google-build-using-namespace)
  landfall::telemetry::StartLogging(landfall::telemetry::LogStyle::kCommand);
  return landfall::program::RunSubcommands(
      {"landfall", "Trains robot policies in simulation, under the variety that real hardware has.",
       "landfall train configs/go2_walk.yaml --out runs/walk"},
      {CheckCommand(), TrainCommand(), EvalCommand(), ReferenceCommand()}, argc, argv);
}

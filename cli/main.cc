#include <vector>

#include "cli/commands.h"
#include "common/telemetry/console.h"

int main(int argc, char** argv) {
  using namespace landfall::cli;  // NOLINT(google-build-using-namespace)
  landfall::telemetry::StartLogging(landfall::telemetry::LogStyle::kCommand);
  // In the order in which --help lists them.
  std::vector<CommandEntry> entries = {
      {InitCommand()},
      {CheckCommand(), Completes::kShippedExperiments},
      {TrainCommand(), Completes::kShippedExperiments},
      {DiagnoseCommand()},
      {EvalCommand()},
      {GateCommand()},
      {PlayCommand(), Completes::kShippedExperiments},
      {ViewCommand(), Completes::kShippedExperiments},
      {PlotCommand()},
      {ImportCommand()},
      {ExportCommand()},
      {ExciteCommand()},
      {IdentifyCommand()},
      {DepthNoiseCommand()},
      {GelFrameCommand()},
      {CompareCommand()},
      {RefineCommand()},
      {SubmitCommand(), Completes::kShippedExperiments},
      {ListCommand()},
      {StatusCommand()},
      {WatchCommand()},
      {StopCommand()},
      {ResumeCommand()},
      {DeleteCommand()},
      {WorkersCommand()},
      {FetchCommand()},
      {CredentialsCommand()},
      {ReferenceCommand()},
      {SchemaCommand()},
  };
  entries.push_back({CompletionCommand(entries), Completes::kShells});
  std::vector<landfall::program::Command> commands;
  commands.reserve(entries.size());
  for (const CommandEntry& entry : entries) commands.push_back(entry.command);
  return landfall::program::RunSubcommands(
      {"landfall", "Trains robot policies in simulation, under the variety that real hardware has.",
       "landfall train go2_walk --out runs/walk"},
      commands, argc, argv);
}

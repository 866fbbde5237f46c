#include "cli/commands.h"
#include "common/telemetry/console.h"

int main(int argc, char** argv) {
  using namespace landfall::cli;  // NOLINT(google-build-using-namespace)
  landfall::telemetry::StartLogging(landfall::telemetry::LogStyle::kCommand);
  std::vector commands = {InitCommand(), CheckCommand(), TrainCommand(), DiagnoseCommand(),
                          EvalCommand(), GateCommand(),  PlayCommand(),  ExportCommand()};
  for (const auto& more : {LogCommands(), {SubmitCommand()}, ManagingCommands()})
    commands.insert(commands.end(), more.begin(), more.end());
  commands.insert(commands.end(), {CredentialsCommand(), ReferenceCommand(), SchemaCommand()});
  commands.push_back(CompletionCommand(commands));
  return landfall::program::RunSubcommands(
      {"landfall", "Trains robot policies in simulation, under the variety that real hardware has.",
       "landfall train go2_walk --out runs/walk"},
      commands, argc, argv);
}

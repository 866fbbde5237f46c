// The subcommands of `landfall`. Each is defined in the file that has its name.
#pragma once

#include <cstdint>
#include <vector>

#include "common/program/command_line.h"

namespace landfall::cli {

program::Command InitCommand();
program::Command CheckCommand();
program::Command TrainCommand();
program::Command DiagnoseCommand();
program::Command EvalCommand();
program::Command GateCommand();
program::Command PlayCommand();
program::Command ViewCommand();
program::Command PlotCommand();
program::Command ImportCommand();
program::Command ExportCommand();
program::Command ExciteCommand();
program::Command IdentifyCommand();
program::Command DepthNoiseCommand();
program::Command GelFrameCommand();
program::Command CompareCommand();
program::Command RefineCommand();
program::Command SubmitCommand();
program::Command ListCommand();
program::Command StatusCommand();
program::Command WatchCommand();
program::Command StopCommand();
program::Command ResumeCommand();
program::Command DeleteCommand();
program::Command WorkersCommand();
program::Command FetchCommand();
program::Command CredentialsCommand();
program::Command ReferenceCommand();
program::Command SchemaCommand();

// What a shell offers for a command's positional argument, in addition to file names.
enum class Completes : uint8_t { kFilesOnly, kShippedExperiments, kShells };

struct CommandEntry {
  program::Command command;
  Completes completes = Completes::kFilesOnly;
};

// Prints a completion script for `commands`, which must outlive the result.
program::Command CompletionCommand(const std::vector<CommandEntry>& commands);

}  // namespace landfall::cli

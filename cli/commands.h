#pragma once

#include "common/program/command_line.h"

namespace landfall::cli {

program::Command CheckCommand();
program::Command TrainCommand();
program::Command EvalCommand();
program::Command ReferenceCommand();

}  // namespace landfall::cli

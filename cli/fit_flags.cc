#include "cli/fit_flags.h"

namespace landfall::cli {

void DeclareRig(program::Arguments& arguments, std::string& rig,
                std::vector<std::string>& overrides) {
  arguments.RequiredText("rig", "RIG", rig,
                         "A rig's YAML file, or the name of a shipped rig such as rigs/panda");
  arguments.Texts("--set", "KEY=VALUE", overrides, "Override a key of the rig; may be repeated");
}

void DeclareRunAndLogs(program::Arguments& arguments, transfer::LogOptions& options) {
  arguments.RequiredText("run", "RUN", options.subject.run,
                         "The folder of the run whose policy was on the robot");
  arguments.Files("logs", "LOG", options.logs, "CSV logs recorded while that policy ran");
  arguments.Text("--checkpoint", "WHICH", options.subject.checkpoint,
                 "The checkpoint to use: latest, best, or a sample count");
  arguments.Text("--rig", "RIG", options.rig,
                 "A rig whose rig.columns describes the logs, if the runtime did not write them");
}

}  // namespace landfall::cli

#include "cli/fit_flags.h"

namespace landfall::cli {

void DeclareRig(program::Arguments& arguments, std::string& rig,
                std::vector<std::string>& overrides) {
  arguments.RequiredText("rig", "RIG", rig,
                         "The rig's YAML file, or a shipped one such as rigs/panda");
  arguments.Texts("--set", "KEY=VALUE", overrides, "Override a key of the rig; may be repeated");
}

void DeclareRunAndLogs(program::Arguments& arguments, transfer::LogOptions& options) {
  arguments.RequiredText("run", "RUN", options.subject.run,
                         "The folder of the run whose policy was on the robot");
  arguments.Files("logs", "LOG", options.logs, "CSV logs of that policy");
  arguments.Text("--checkpoint", "WHICH", options.subject.checkpoint,
                 "latest, best, or a checkpoint's sample count");
  arguments.Text("--rig", "RIG", options.rig,
                 "Whose rig.columns describe logs that the runtime did not write");
}

}  // namespace landfall::cli

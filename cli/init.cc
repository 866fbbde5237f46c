#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/init/starter.h"

namespace landfall::cli {
namespace {

struct Init {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText("--robot", "FILE", robot, "The robot's URDF or MJCF file");
    arguments.Choice("--task", {"walk", "reach", "navigate"}, task,
                     "The task that the robot should learn");
    arguments.RequiredText("--out", "FILE", out, "The experiment file to write");
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const proto::InitReport report, init::WriteExperiment(robot, task, out));
    std::string text;
    for (const std::string& line : report.found()) absl::StrAppend(&text, "found ", line, "\n");
    for (const std::string& line : report.repairs())
      absl::StrAppend(&text, "repaired: ", line, "\n");
    output.Print(report,
                 absl::StrCat(text, "wrote ", out, "; next, try it with `landfall check`\n"));
    return absl::OkStatus();
  }

  std::string robot;
  std::string task = "walk";
  std::string out;
};

}  // namespace

program::Command InitCommand() {
  return program::MakeCommand<Init>("init", "Write a first experiment for your own robot.",
                                    "landfall init --robot a1.urdf --task walk --out a1_walk.yaml");
}

}  // namespace landfall::cli

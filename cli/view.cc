#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <map>

#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "common/base/child_process.h"

namespace landfall::cli {
namespace {

// The viewer is part of the Python package. This command gives it the same help and completion as
// the others, and then becomes it.
struct View {
  void Declare(program::Arguments& arguments) {
    const auto text = [&](const char* flag, const char* kind, const char* help) {
      arguments.Text(flag, kind, texts[flag], help);
    };
    arguments.RequiredText("source", "SOURCE", source,
                           "An experiment, a run, an export or a log; with --learner, an id");
    text("--experiment", "FILE",
         "For a log: the experiment, rig, run or export that has its robot");
    text("--checkpoint", "WHICH",
         "best, teacher or a sample count; by default, it follows the newest checkpoint");
    arguments.Number("--stage", 0, 1000, numbers["--stage"],
                     "The curriculum stage whose ranges to use; by default, the last");
    arguments.Choice("--engine", {"mujoco", "lanes", "bullet"}, texts["--engine"] = "mujoco",
                     "The physics engine to begin with");
    arguments.Number("--seed", 0, 1'000'000'000, numbers["--seed"],
                     "The seed of the episodes, as in `eval`");
    arguments.Texts("--set", "KEY=VALUE", overrides, "Change the conditions; may be repeated");
    text("--log", "FILE",
         "Save each episode in which you take over, for `refine`; an earlier log is kept, with a "
         "number added to its name");
    arguments.Number("--port", 1, 65535, numbers["--port"],
                     "The port on 127.0.0.1; by default, the first free one from 8080");
    text("--learner", "HOST:PORT", "Follow an experiment on this learner");
    arguments.AllowEnvironment();
    text("--credentials", "DIR",
         "Use TLS and a token from this folder, made by `landfall credentials`");
    arguments.Flag("--insecure", insecure, "Allow an unencrypted connection to another machine");
  }

  absl::Status Run(program::Output& output) const {
    constexpr const char* kProgram = "landfall-view";
    std::vector<std::string> words = {kProgram};
    for (const auto& [flag, value] : texts) {
      if (!value.empty()) words.push_back(absl::StrCat(flag, "=", value));
    }
    for (const auto& [flag, value] : numbers) {
      if (value) words.push_back(absl::StrCat(flag, "=", *value));
    }
    for (const std::string& change : overrides) words.push_back("--set=" + change);
    if (insecure) words.emplace_back("--insecure");
    if (output.json) words.emplace_back("--json");
    words.insert(words.end(), {"--", source});
    std::vector<char*> argv(words.size() + 1);
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
    // The viewer looks for landfall-scan on the PATH.
    const char* path = std::getenv("PATH");
    setenv(
        "PATH",
        absl::StrCat(path != nullptr ? path : "/usr/bin", ":", SiblingProgram("").string()).c_str(),
        1);
    execv(SiblingProgram(kProgram).c_str(), argv.data());
    execvp(kProgram, argv.data());
    if (errno != ENOENT) return absl::ErrnoToStatus(errno, "cannot run landfall-view");
    return absl::FailedPreconditionError(
        "the viewer is not installed. In Landfall's checkout, run `make view`. Or install the "
        "wheel from `make wheel` with its extra, landfall[view], and put its landfall-view on the "
        "PATH");
  }

  std::string source;
  std::map<std::string, std::string> texts;
  std::map<std::string, std::optional<int>> numbers;
  std::vector<std::string> overrides;
  bool insecure = false;
};

}  // namespace

program::Command ViewCommand() {
  return program::MakeCommand<View>(
      "view", "Watch and steer an experiment, a run, an export or a log in the browser.",
      "landfall view runs/walk");
}

}  // namespace landfall::cli

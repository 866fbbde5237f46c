#include "learner/local_sweep.h"

#include <algorithm>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "common/base/sha256.h"
#include "common/config/sweep.h"
#include "learner/run_outputs.h"
#include "task/rollout/load.h"

namespace landfall::learner {
namespace {

// A name that needs no quotes in a shell. If it loses characters for that, it ends in a hash of the
// combination, so that it stays the combination's own however the sweep is extended.
std::string FolderNameOf(const std::vector<std::string>& combination) {
  constexpr size_t kLongest = 100;
  constexpr size_t kHashLetters = 8;
  const std::string whole = absl::StrJoin(combination, ",");
  std::string name = whole.substr(0, kLongest);
  std::ranges::replace_if(
      name,
      [](char letter) {
        return !absl::ascii_isalnum(letter) &&
               std::string_view("=,._-+").find(letter) == std::string_view::npos;
      },
      '_');
  return name == whole ? name : name + "-" + Sha256Hex(whole).substr(0, kHashLetters);
}

}  // namespace

absl::StatusOr<std::vector<LocalRunOptions>> PlanLocalSweep(const LocalRunOptions& common,
                                                            std::span<const std::string> sweeps,
                                                            const std::filesystem::path& parent) {
  if (!store::RunFolder(parent).Checkpoints().empty())
    return absl::InvalidArgumentError(parent.string() +
                                      " holds a run; a sweep needs a folder for its own runs");
  ABSL_ASSIGN_OR_RETURN(const auto combinations, config::ExpandSweeps(sweeps));
  std::vector<LocalRunOptions> members;
  std::set<std::filesystem::path> folders;
  for (const std::vector<std::string>& combination : combinations) {
    LocalRunOptions& member = members.emplace_back(common);
    member.overrides.insert(member.overrides.end(), combination.begin(), combination.end());
    member.folder = parent / FolderNameOf(combination);
    if (!folders.insert(member.folder).second)
      return absl::InvalidArgumentError("--sweep has " + absl::StrJoin(combination, " ") +
                                        " twice");
    ABSL_ASSIGN_OR_RETURN(const auto task, rollout::LoadTask(member.experiment, member.overrides));
    if (const store::RunFolder run(member.folder); run.Checkpoints().empty()) {
      ABSL_RETURN_IF_ERROR(CheckFreeForNewRun(run, task->bundle));
    } else if (!member.resume) {
      return absl::InvalidArgumentError(
          member.folder.string() +
          " already holds a run; add --resume to continue the sweep, or choose another --out");
    }
  }
  return members;
}

}  // namespace landfall::learner

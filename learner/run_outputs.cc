#include "learner/run_outputs.h"

#include <google/protobuf/json/json.h>

#include <algorithm>
#include <map>
#include <optional>
#include <system_error>

#include "absl/functional/function_ref.h"
#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/output_file.h"
#include "common/base/temporary_file.h"
#include "learner/training/curves.h"
#include "policy/file/policy_file.h"

namespace landfall::learner {
namespace {

namespace fs = std::filesystem;

bool HoldsOnlyTheStartOfARun(const store::RunFolder& folder, const proto::Bundle& bundle) {
  std::error_code error;
  // A run makes this folder before it writes any file.
  if (!fs::is_directory(folder.checkpoint_folder(), error)) return false;
  std::map<fs::path, std::string> expected;
  for (auto& [name, contents] : store::ExperimentFiles(bundle))
    expected[folder.path() / name] = std::move(contents);
  for (fs::recursive_directory_iterator
           entry(folder.path(), fs::directory_options::follow_directory_symlink, error),
       end;
       !error && entry != end; entry.increment(error)) {
    const fs::path& file = entry->path();
    const bool is_unfinished =
        IsTemporaryFile(file) || file == (folder.checkpoint_file(0) += ".tmp");
    if (std::error_code unknown; is_unfinished || entry->is_directory(unknown)) continue;
    const auto same = expected.find(file);
    if (same == expected.end() || ReadReplacedFile(file).value_or(std::nullopt) != same->second)
      return false;
  }
  return !error;
}

bool IsPolicy(const std::string& bytes) {
  std::string error;
  return policy::DecodePolicy(bytes, error).has_value();
}

bool IsSummary(const std::string& json) {
  proto::Summary summary;
  return google::protobuf::json::JsonStringToMessage(json, &summary).ok() && summary.format() > 0;
}

// Resuming keeps the cells of the run's own columns, and would drop any other column or line.
bool HasOnlyCurves(const std::string& csv, const std::vector<Curve>& curves) {
  if (csv.empty()) return true;
  const std::vector<std::string_view> lines = absl::StrSplit(csv, '\n');
  const std::vector<std::string_view> names = absl::StrSplit(lines.front(), ',');
  for (const std::string_view name : names) {
    if (std::ranges::count(curves, name, &Curve::name) == 0) return false;
  }
  for (size_t i = 1; i + 1 < lines.size(); ++i) {
    const std::vector<std::string_view> cells = absl::StrSplit(lines[i], ',');
    if (int64_t samples = 0; cells.size() != names.size() || !absl::SimpleAtoi(cells[0], &samples))
      return false;
  }
  // A crash can cut the last row short, or leave zero bytes in its place.
  using std::string_view_literals::operator""sv;
  return lines.back().find_first_not_of("0123456789+-.e,\0"sv) == std::string_view::npos;
}

absl::Status CheckFile(const fs::path& file, absl::FunctionRef<bool(const std::string&)> is_ours) {
  ABSL_ASSIGN_OR_RETURN(const std::optional<std::string> contents, ReadReplacedFile(file));
  if (!contents || is_ours(*contents)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      file.string(),
      " has changed since `landfall train` wrote it, and resuming would replace it; move it away"));
}

}  // namespace

absl::Status CheckFreeForNewRun(const store::RunFolder& folder, const proto::Bundle& bundle) {
  if (CheckUnusedFolder(folder.path()).ok() || HoldsOnlyTheStartOfARun(folder, bundle))
    return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      folder.path().string(), " holds other files; --out must be a new or empty folder"));
}

absl::Status CheckRunIsUnedited(const store::RunFolder& folder,
                                const rollout::TaskSpec& task_spec) {
  ABSL_RETURN_IF_ERROR(CheckFile(folder.policy_file(), IsPolicy));
  ABSL_RETURN_IF_ERROR(CheckFile(folder.summary_file(), IsSummary));
  ABSL_RETURN_IF_ERROR(CheckFile(folder.divergence_file(), [&folder](const std::string& /*bytes*/) {
    return folder.ReadDivergence().ok();
  }));
  return CheckFile(folder.metrics_file(), [&task_spec](const std::string& csv) {
    return HasOnlyCurves(csv, CurvesOf(task_spec));
  });
}

}  // namespace landfall::learner

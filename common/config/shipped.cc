#include "common/config/shipped.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/child_process.h"
#include "common/base/files.h"
#include "common/base/text.h"

namespace landfall::config {
namespace {

namespace fs = std::filesystem;

fs::path& ShippedFolder() {
  static fs::path folder = SiblingProgram("../share/landfall/configs").lexically_normal();
  return folder;
}

}  // namespace

void SetShippedFolder(const fs::path& folder) { ShippedFolder() = folder; }

std::vector<std::string> ShippedExperiments() {
  std::vector<std::string> names;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(ShippedFolder(), missing)) {
    if (entry.path().extension() == ".yaml") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

absl::StatusOr<fs::path> FindExperiment(const fs::path& folder, const std::string& name) {
  fs::path own = folder / name;
  std::error_code missing;
  if (!IsPlainRelativePath(name) || fs::is_regular_file(own, missing)) return own;
  const std::string stem = fs::path(name).replace_extension();
  fs::path shipped = ShippedFolder() / (stem + ".yaml");
  if (own.has_extension()) {
    // Silently using the shipped file could hide that the user's own file is missing.
    if (!fs::exists(shipped, missing)) return own;
    return absl::NotFoundError(absl::StrCat("there is no file ", own.string(),
                                            "; for the shipped one, write ", Quoted(stem)));
  }
  if (fs::exists(shipped, missing)) return shipped;
  const std::vector<std::string> names = ShippedExperiments();
  if (names.empty()) return own;
  return absl::NotFoundError(absl::StrCat(
      Quoted(name), " is neither a file nor a shipped experiment; ", Suggest(name, names)));
}

}  // namespace landfall::config

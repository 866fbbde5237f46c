// Runs the differential test on every MJCF and URDF in the files and folders that it is given.
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <span>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"
#include "tests/models/differential.h"

namespace landfall {
namespace {

namespace fs = std::filesystem;

// Fewer would mean that the packages have moved their files.
constexpr int kLeastModels = 60;

bool IsModel(const fs::path& file) {
  if (file.extension() != ".xml") return file.extension() == ".urdf";
  std::ifstream stream(file);
  return absl::StrContains(std::string(std::istreambuf_iterator<char>(stream), {}), "<mujoco");
}

std::vector<fs::path> ModelsIn(std::span<char*> places) {
  std::vector<fs::path> models;
  for (const fs::path place : places) {
    if (!fs::is_directory(place)) {
      models.push_back(place);
      continue;
    }
    std::ranges::copy_if(fs::recursive_directory_iterator(place), std::back_inserter(models),
                         IsModel);
  }
  std::ranges::sort(models);
  return models;
}

// Returns whether lanes support 80% of the models, and whether at most 0.1% of the states are
// outliers without an explanation.
bool CompareLanes(const std::vector<fs::path>& models) {
  StepErrors all;
  size_t supported = 0;
  for (const fs::path& model : models) {
    std::fflush(stdout);
    const absl::StatusOr<StepErrors> errors = CompareLanesWithMujoco(model);
    absl::PrintF("%s %s: %s\n", errors.ok() ? "in lanes" : "not in lanes", model.string(),
                 errors.ok() ? errors->Summary() : PrintableText(errors.status().message(), 300));
    if (!errors.ok()) continue;
    ++supported;
    all.Add(*errors);
  }
  absl::PrintF("Lanes support %d of %d models: %s.\n", supported, models.size(), all.Summary());
  return 5 * supported >= 4 * models.size() &&
         1000 * static_cast<size_t>(all.unexplained()) <= all.errors.size();
}

int Run(std::span<char*> places) {
  int agreeing = 0;
  int differing = 0;
  int refused = 0;
  int unusable = 0;
  double worst_motion = 0;
  std::vector<fs::path> usable;
  for (const fs::path& model : ModelsIn(places)) {
    std::fflush(stdout);
    const absl::StatusOr<ModelComparison> result = CompareWithMujoco(model);
    if (!result.ok()) {
      const bool is_mujocos = absl::IsNotFound(result.status());
      ++(is_mujocos ? unusable : refused);
      absl::PrintF("%s %s: %s\n", is_mujocos ? "skipped" : "refused", model.string(),
                   PrintableText(result.status().message(), 300));
      continue;
    }
    usable.push_back(model);
    ++(result->agrees() ? agreeing : differing);
    worst_motion = std::max(worst_motion, result->motion_error);
    absl::PrintF("%s %s: moved %.2g, within %.1g; reported: %s; unreported: %s\n",
                 result->agrees() ? "agrees " : "DIFFERS", model.string(), result->travel,
                 result->motion_error, absl::StrJoin(result->reported, " "),
                 result->unreported.empty() ? "none" : absl::StrJoin(result->unreported, ", "));
  }
  absl::PrintF(
      "%d agree and %d differ, with motion within %.1g. Landfall refuses %d, and MuJoCo cannot "
      "load or move %d.\n",
      agreeing, differing, worst_motion, refused, unusable);
  return CompareLanes(usable) && differing == 0 && agreeing >= kLeastModels ? 0 : 1;
}

}  // namespace
}  // namespace landfall

int main(int argc, char** argv) { return landfall::Run(std::span(argv, argc).subspan(1)); }

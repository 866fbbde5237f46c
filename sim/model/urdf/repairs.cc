#include "sim/model/urdf/repairs.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"

namespace landfall::sim::urdf {

void Repairs::Note(const std::string& what, std::string_view name) {
  // Enough for every link of the largest robot.
  constexpr size_t kMostNames = 2000;
  std::vector<std::string>& names = names_[what];
  const std::string shown = names.size() < kMostNames ? PrintableText(name, 100) : "and more";
  if (std::find(names.rbegin(), names.rend(), shown) == names.rend()) names.push_back(shown);
}

std::vector<std::string> Repairs::Lines() const {
  std::vector<std::string> lines;
  lines.reserve(names_.size());
  for (const auto& [what, names] : names_)
    lines.push_back(absl::StrCat(what, ": ", absl::StrJoin(names, ", ")));
  return lines;
}

}  // namespace landfall::sim::urdf

#include "sim/model/urdf/repairs.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"

namespace landfall::sim::urdf {

void Repairs::Note(const std::string& what, std::string_view name) {
  // The limit is enough for every link of the largest URDF that is accepted.
  constexpr size_t kMostNames = 2000;
  std::vector<std::string>& names = names_[what];
  const std::string printable = names.size() < kMostNames ? PrintableText(name, 100) : "and more";
  if (std::find(names.rbegin(), names.rend(), printable) == names.rend())
    names.push_back(printable);
}

std::vector<std::string> Repairs::Lines() const {
  std::vector<std::string> lines;
  lines.reserve(names_.size());
  for (const auto& [what, names] : names_)
    lines.push_back(absl::StrCat(what, ": ", absl::StrJoin(names, ", ")));
  return lines;
}

}  // namespace landfall::sim::urdf

#include "task/terms/declared_mirror.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "task/term_context.h"

namespace landfall::task {
namespace {

// Entry i of the list is the index, from 1, of the value that moves to place i in the mirror image.
// It is negative if the value's sign flips.
Mirror MirrorOfList(TermContext& context, const std::vector<double>& list) {
  Mirror mirror;
  for (const double entry : list) {
    const double place = std::abs(entry);
    if (place != std::floor(place) || place < 1 || place > static_cast<double>(list.size())) {
      context.Reject("mirror", absl::StrCat("has ", NumberText(entry),
                                            "; each entry must be a whole number from 1 to ",
                                            list.size(), ", or its negative"));
      return {};
    }
    mirror.Add(static_cast<int>(place) - 1, entry < 0 ? -1 : 1);
  }
  for (int i = 0; i < mirror.size(); ++i) {
    const int partner = mirror.partners[i];
    if (mirror.partners[partner] == i && mirror.signs[partner] == mirror.signs[i]) continue;
    context.Reject("mirror",
                   absl::StrCat("has ", NumberText(list[i]), " in place ", i + 1, ", so place ",
                                partner + 1, " must have ", mirror.signs[i] < 0 ? "-" : "", i + 1,
                                ": mirroring twice must give the signal back"));
    return {};
  }
  return mirror;
}

Mirror MirrorOfWord(TermContext& context, const std::string& word, int size) {
  if (word == "same") return Mirror::Identity(size);
  if (word == "reversed") {
    Mirror reversed;
    while (reversed.size() < size) reversed.Add(size - 1 - reversed.size(), 1);
    return reversed;
  }
  if (word == "joints") return context.table().symmetry.joints;
  if (word == "feet") return context.table().symmetry.feet;
  const Mirror one = word == "vector" ? Mirror::Signs({1, -1, 1}) : Mirror::Signs({-1, 1, -1});
  Mirror all;
  while (all.size() < size) all.Append(one);
  return all;
}

}  // namespace

Parameter MirrorParameter() {
  return {.name = "mirror",
          .kind = Parameter::Kind::kChoiceOrNumbers,
          .doc =
              "How the values change when left and right are swapped, which `network.symmetric` "
              "needs to know. `same` changes nothing. `vector` negates y, and `rotation` negates x "
              "and z, in each group of three values in the base's frame. `joints` and `feet` are "
              "for one value per joint or per foot, and mirror the values as the robot's own are "
              "mirrored. `reversed` reverses their order, as for a lidar that looks ahead. A list "
              "such as `[2, 1, -3]` gives, for each place, the number of the "
              "value that moves there, counted from 1 and negative if its sign flips.",
          .limits = {-1e6, 1e6},
          .choices = {"same", "vector", "rotation", "joints", "feet", "reversed"},
          .is_optional = true};
}

Mirror DeclaredMirror(TermContext& context, int size) {
  if (!context.Has("mirror")) return {};
  const std::vector<double> list = context.Numbers("mirror");
  Mirror mirror = list.empty() ? MirrorOfWord(context, context.Text("mirror"), size)
                               : MirrorOfList(context, list);
  // The robot's joints and feet have a mirror image only if the network is symmetric.
  if (mirror.empty() || mirror.size() == size) return mirror;
  context.Reject("mirror",
                 absl::StrCat("describes ", mirror.size(), " values, and the signal has ", size));
  return {};
}

}  // namespace landfall::task

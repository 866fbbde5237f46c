#include "sim/model/contact_masks.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/config/key_error.h"

namespace landfall::sim {
namespace {

constexpr size_t kMaskBits = 31;

// Shapes that collide with the same others.
struct Kind {
  // MuJoCo's rule: the type of either meets the affinity of the other.
  [[nodiscard]] bool Meets(const Kind& other) const {
    return (type & other.affinity) != 0 || (other.type & affinity) != 0;
  }
  bool operator==(const Kind&) const = default;

  int type;
  int affinity;
  bool is_robot;
};

struct Masks {
  int& type;
  int& affinity;
  bool is_robot;
};

}  // namespace

// Each kind gets a bit of its own as its type. The robot's shapes lose their affinities, and every
// other shape's affinity lists the kinds that it meets.
absl::Status StopSelfCollision(int root, mjModel& model) {
  std::vector<Masks> shapes;
  shapes.reserve(model.ngeom + model.nflex);
  for (int geom = 0; geom < model.ngeom; ++geom) {
    shapes.push_back({model.geom_contype[geom], model.geom_conaffinity[geom],
                      model.body_rootid[model.geom_bodyid[geom]] == root});
  }
  for (int flex = 0; flex < model.nflex; ++flex)
    shapes.push_back({model.flex_contype[flex], model.flex_conaffinity[flex], false});
  std::vector<Kind> kinds;
  for (const auto& [type, affinity, is_robot] : shapes) {
    const Kind kind{type, affinity, is_robot};
    if ((type | affinity) != 0 && std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
  }
  if (kinds.size() > kMaskBits) {
    return config::KeyPath{"robot", "self_collision"}.Error(
        absl::StrCat("can be false for a model with up to ", kMaskBits,
                     " combinations of contype and conaffinity, and this has ", kinds.size()));
  }
  for (const auto& [type, affinity, is_robot] : shapes) {
    const Kind own{type, affinity, is_robot};
    type = affinity = 0;
    for (size_t bit = 0; bit < kinds.size(); ++bit) {
      if (kinds[bit] == own) type = 1 << bit;
      if (!is_robot && kinds[bit].Meets(own)) affinity |= 1 << bit;
    }
  }
  std::fill_n(model.body_contype, model.nbody, 0);
  std::fill_n(model.body_conaffinity, model.nbody, 0);
  for (int geom = 0; geom < model.ngeom; ++geom) {
    model.body_contype[model.geom_bodyid[geom]] |= model.geom_contype[geom];
    model.body_conaffinity[model.geom_bodyid[geom]] |= model.geom_conaffinity[geom];
  }
  return absl::OkStatus();
}

}  // namespace landfall::sim

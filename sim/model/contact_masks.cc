#include "sim/model/contact_masks.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/config/key_error.h"

namespace landfall::sim {
namespace {

constexpr size_t kMaskBits = 31;

// A class of geoms that collide with the same other geoms.
struct CollisionClass {
  // By MuJoCo's rule, two geoms collide if the contype of either shares a bit with the conaffinity
  // of the other.
  [[nodiscard]] bool CollidesWith(const CollisionClass& other) const {
    return (type & other.affinity) != 0 || (other.type & affinity) != 0;
  }
  bool operator==(const CollisionClass&) const = default;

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

// Each collision class gets a bit of its own as its contype. The robot's geoms get a conaffinity of
// 0, and every other geom's conaffinity lists the classes that it collides with.
absl::Status StopSelfCollision(int root, mjModel& model) {
  std::vector<Masks> shapes;
  shapes.reserve(model.ngeom + model.nflex);
  for (int geom = 0; geom < model.ngeom; ++geom) {
    shapes.push_back({model.geom_contype[geom], model.geom_conaffinity[geom],
                      model.body_rootid[model.geom_bodyid[geom]] == root});
  }
  for (int flex = 0; flex < model.nflex; ++flex)
    shapes.push_back({model.flex_contype[flex], model.flex_conaffinity[flex], false});
  std::vector<CollisionClass> kinds;
  for (const auto& [type, affinity, is_robot] : shapes) {
    const CollisionClass kind{type, affinity, is_robot};
    if ((type | affinity) != 0 && std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
  }
  if (kinds.size() > kMaskBits) {
    return config::KeyPath{"robot", "self_collision"}.Error(
        absl::StrCat("can be false only for a model with at most ", kMaskBits,
                     " combinations of contype and conaffinity; this model has ", kinds.size()));
  }
  for (const auto& [type, affinity, is_robot] : shapes) {
    const CollisionClass own{type, affinity, is_robot};
    type = affinity = 0;
    for (size_t bit = 0; bit < kinds.size(); ++bit) {
      if (kinds[bit] == own) type = 1 << bit;
      if (!is_robot && kinds[bit].CollidesWith(own)) affinity |= 1 << bit;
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

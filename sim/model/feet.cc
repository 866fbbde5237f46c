#include "sim/model/feet.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "common/base/text.h"
#include "sim/model/geometry.h"
#include "sim/model/names.h"

namespace landfall::sim {
namespace {

std::vector<Foot> GroupedByLink(const std::vector<int>& geoms, const mjModel& model) {
  const auto link_of = [&model](int geom) { return model.body_weldid[model.geom_bodyid[geom]]; };
  std::vector<Foot> feet;
  for (const int geom : geoms) {
    const auto foot = std::ranges::find(feet, link_of(geom),
                                        [&](const Foot& one) { return link_of(one.geoms[0]); });
    (foot != feet.end() ? *foot : feet.emplace_back()).geoms.push_back(geom);
  }
  const NameSet bodies = NameSet::Of(model, mjOBJ_BODY);
  const NameSet shapes = NameSet::Of(model, mjOBJ_GEOM);
  const auto collides = [&model](int geom) { return Collides(model, geom); };
  for (auto& [name, own] : feet) {
    // A pattern often matches a visual geom too. Such geoms are dropped if the foot has one that
    // collides.
    if (std::ranges::any_of(own, collides)) std::erase_if(own, std::not_fn(collides));
    name = bodies.names()[model.geom_bodyid[own[0]]];
    if (own.size() == 1 || name.empty()) name = shapes.names()[own[0]];
  }
  return feet;
}

absl::StatusOr<std::vector<Foot>> Matching(const proto::Value& pattern, const mjModel& model,
                                           const config::KeyPath& path) {
  const NameSet geoms = NameSet::Of(model, mjOBJ_GEOM);
  if (const auto matches = geoms.Select(pattern, path); matches.ok())
    return GroupedByLink(*matches, model);
  // No geom matches. The geoms' names are included only so that an error can suggest them.
  std::vector<std::string> names = NameSet::Of(model, mjOBJ_BODY).names();
  names.insert(names.end(), geoms.names().begin(), geoms.names().end());
  ABSL_ASSIGN_OR_RETURN(const std::vector<int> bodies,
                        NameSet("geom or body", names).Select(pattern, path));
  std::vector<Foot> feet;
  for (const int body : bodies) {
    if (std::vector<int> shapes = ShapesFixedTo(model, body); !shapes.empty())
      feet.push_back({names[body], std::move(shapes)});
  }
  if (!feet.empty()) return feet;
  return path.Error("the body " + Quoted(names[bodies[0]]) +
                    " has no collision geom, so it cannot be a foot");
}

}  // namespace

absl::StatusOr<std::vector<Foot>> FindFeet(const proto::Value& wanted, const mjModel& model) {
  const config::KeyPath key{"robot", "feet"};
  std::vector<Foot> feet;
  for (const proto::Entry& entry : wanted.mapping().entries()) {
    Foot& foot = feet.emplace_back(entry.name());
    for (const proto::Value& pattern : Flattened(entry.value())) {
      ABSL_ASSIGN_OR_RETURN(const std::vector<Foot> parts,
                            Matching(pattern, model, key / entry.name()));
      for (const Foot& part : parts) std::ranges::copy(part.geoms, std::back_inserter(foot.geoms));
    }
    if (foot.geoms.empty()) return (key / entry.name()).Error("must name a geom or a body");
  }
  if (wanted.has_mapping()) return feet;
  const std::vector<proto::Value> patterns = Flattened(wanted);
  for (int i = 0; i < std::ssize(patterns); ++i) {
    ABSL_ASSIGN_OR_RETURN(std::vector<Foot> more,
                          Matching(patterns[i], model, wanted.has_list() ? key / i : key));
    for (Foot& foot : more) {
      const auto has_it = [&foot](const Foot& earlier) {
        return std::ranges::includes(earlier.geoms, foot.geoms);
      };
      if (std::ranges::none_of(feet, has_it)) feet.push_back(std::move(foot));
    }
  }
  return feet;
}

}  // namespace landfall::sim

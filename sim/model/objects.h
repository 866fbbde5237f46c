// The objects of an experiment's scene. An object of several geoms names only its first, and
// NameSet gives the others that name too.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "sim/model/convex_parts.h"
#include "sim/model/model.h"

namespace landfall::sim {

// Adds a geom that collides with every colliding geom. It takes no pose or shape from the model's
// top-level defaults, which are meant for the model's own links.
mjsGeom& AddGeom(mjsBody* body, mjtGeom type);

// Checks one of `scene.objects`, and returns the edit that adds it. `mass_scale` is the factor by
// which the model's `settotalmass` scales its masses.
absl::StatusOr<ModelEdit> ObjectEdit(const proto::Bundle& bundle, int index, double mass_scale);

// An object with several meshes. Its body has the parts of all of them, one mesh after another.
struct MeshSet {
  struct Member {
    int parts;
    Solid solid;
  };

  int body;
  std::vector<Member> members;
};

// `model` must have been compiled from `bundle`.
std::vector<MeshSet> MeshSetsOf(const proto::Bundle& bundle, const mjModel& model);

}  // namespace landfall::sim

// A model and its poses as plain data, for the viewer to draw.
#pragma once

#include "python/bindings/bindings.h"
#include "sim/engine/world.h"

namespace landfall::python {

// A dictionary for each geom, with its pose in its body's frame. `model` is the world's, as an
// episode has changed it.
nb::list ShapesOf(const sim::World& world, const mjModel& model);

// The vertices and the triangles of a geom that is a mesh or a height field, in the geom's frame.
// With `as_collided`, a mesh gives its convex hull.
nb::tuple SurfaceOf(const mjModel& model, int geom, bool as_collided);

// Arrays of the bodies' and the sites' poses, the contacts and the lidars' rays, in the world
// frame. `data` is scratch space.
nb::dict PosesOf(const sim::World& world, const mjModel& model, const double* positions,
                 mjData& data);

}  // namespace landfall::python

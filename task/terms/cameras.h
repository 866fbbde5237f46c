// The signals of depth and colour cameras, and the sensor terms that add their noise.
#pragma once

#include "task/term.h"

namespace landfall::task {

Catalog<Signal> CameraSignals();

// The index in World::channels of the signal that is being bound.
int ChannelOfSignal(const TermContext& context);

// The sensor term for the camera signal `name`. An image with three channels is a colour camera's,
// and any other a depth camera's.
Definition<Sensor> CameraSensor(const std::string& name, const policy::ImageShape& image);

// A signal that `render` makes by casting rays. Its sample is the scene's qpos, followed by its
// qvel if it `needs_velocities`, and only a sample that arrives is rendered. So a delayed frame
// costs no more than a prompt one.
Signal RenderedSignal(TermContext& context, policy::InputSpec spec, decltype(Signal::render) render,
                      bool needs_velocities = false);

}  // namespace landfall::task

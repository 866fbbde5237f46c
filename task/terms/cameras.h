// The signals of depth and colour cameras, and the sensor terms that add their noise.
#pragma once

#include "task/term.h"

namespace landfall::task {

Catalog<Signal> CameraSignals();

// The sensor term for the camera signal `name`. An image with three channels is a colour camera's,
// and any other a depth camera's.
Definition<Sensor> CameraSensor(const std::string& name, const policy::ImageShape& image);

// A signal that `render` makes by casting rays. Its sample is the scene's qpos, and only a sample
// that arrives is rendered. So a delayed frame costs no more than a prompt one.
Signal RenderedSignal(TermContext& context, policy::InputSpec spec,
                      decltype(Signal::render) render);

}  // namespace landfall::task

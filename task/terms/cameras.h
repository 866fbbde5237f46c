// A camera's signal and its faults.
#pragma once

#include "task/term.h"

namespace landfall::task {

Catalog<Signal> CameraSignals();

// For the signal of that name, which has that many channels.
Definition<Sensor> CameraSensor(const std::string& name, const policy::ImageShape& image);

}  // namespace landfall::task

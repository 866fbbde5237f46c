// The encoders that an experiment gives its actor and its teacher.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "policy/controller/controller_spec.h"
#include "proto/experiment.pb.h"

namespace landfall::task {

// One for each frame of each camera that the actor reads. Its observation begins with them.
std::vector<policy::ImageShape> ImagesOf(const policy::ControllerSpec& controller);

// Whether every image is large enough for the windows.
absl::Status CheckConvolutions(const proto::Network& network,
                               const policy::ControllerSpec& controller);

policy::Encoding ActorsEncoding(const proto::Network& network,
                                const policy::ControllerSpec& controller);

// A teacher reads no pixels. `observations` include the critic's.
policy::Encoding TeachersEncoding(const proto::Teacher& teacher,
                                  const policy::ControllerSpec& controller, int observations);

}  // namespace landfall::task

// The networks that an experiment asks for, described once. The learner's parameters, its backward
// pass, the workers' inference and the ONNX file all follow from these graphs.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "policy/controller/controller_spec.h"
#include "policy/graph/graph.h"
#include "proto/experiment.pb.h"

namespace landfall::task {

// One shape for each frame of each camera that the actor reads. The actor's observation begins with
// these images.
std::vector<policy::ImageShape> ImagesOf(const policy::ControllerSpec& controller);
// The number of values in all of those images.
int PixelInputs(const policy::ControllerSpec& controller);

// Checks that every image is large enough for the convolutions' kernels.
absl::Status CheckConvolutions(const proto::Network& network,
                               const policy::ControllerSpec& controller);

// These graphs read normalised observations, and their parameters have no values yet.
// `observations` is the size of the actor's and the critic's observations together. A teacher and a
// critic read all of that except the images.
policy::graph::Graph DescribeActor(const proto::Experiment& experiment,
                                   const policy::ControllerSpec& controller);
policy::graph::Graph DescribeTeacher(const proto::Experiment& experiment,
                                     const policy::ControllerSpec& controller, int observations);
policy::graph::Graph DescribeCritic(const proto::Experiment& experiment,
                                    const policy::ControllerSpec& controller, int observations);

// The size of the actor's recurrent state, or 0 if it has none.
int RecurrentWidth(const proto::Experiment& experiment);

}  // namespace landfall::task

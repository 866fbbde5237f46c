#pragma once

#include <string>
#include <vector>

#include "proto/experiment.pb.h"

namespace landfall::config {

// The experiment's keys that name one of a bundle's `files`.
inline std::vector<std::string*> BundledPaths(proto::Experiment& experiment) {
  std::vector<std::string*> paths = {experiment.mutable_robot()->mutable_model()};
  if (experiment.motion().has_file()) paths.push_back(experiment.mutable_motion()->mutable_file());
  if (experiment.starts().has_file()) paths.push_back(experiment.mutable_starts()->mutable_file());
  if (experiment.scene().terrain().has_file())
    paths.push_back(experiment.mutable_scene()->mutable_terrain()->mutable_file());
  for (int i = 0; i < experiment.scene().objects_size(); ++i) {
    for (std::string& mesh : *experiment.mutable_scene()->mutable_objects(i)->mutable_mesh())
      paths.push_back(&mesh);
  }
  return paths;
}

}  // namespace landfall::config

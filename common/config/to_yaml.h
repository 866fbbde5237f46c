#pragma once

#include <string>
#include <vector>

#include "proto/experiment.pb.h"

namespace landfall::config {

// The text of a YAML file that loads back to exactly `experiment`.
std::string ToYaml(const proto::Experiment& experiment);

// The value as one line of YAML, for messages.
std::string ToYaml(const proto::Value& value);

struct Difference {
  // The key's path, as in "ppo.gamma".
  std::string key;
  std::string before;
  std::string after;
};

// The keys whose values differ, and the mappings that differ only in the order of their keys.
std::vector<Difference> Differences(const proto::Experiment& before,
                                    const proto::Experiment& after);

}  // namespace landfall::config

#pragma once

#include <string>
#include <vector>

#include "proto/experiment.pb.h"

namespace landfall::config {

// A file that loads back to exactly `experiment`.
std::string ToYaml(const proto::Experiment& experiment);

// One line, for messages.
std::string ToYaml(const proto::Value& value);

struct Difference {
  // "ppo.gamma"
  std::string key;
  std::string before;
  std::string after;
};

// The keys whose values differ, and the mappings whose order does.
std::vector<Difference> Differences(const proto::Experiment& before,
                                    const proto::Experiment& after);

}  // namespace landfall::config

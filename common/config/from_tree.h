#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/config/tree.h"
#include "proto/experiment.pb.h"

namespace landfall::config {

// Checks `root` against the rules in experiment.proto and fills in every default, so that a stored
// experiment keeps its meaning when a default changes. Paths become relative to the working folder.
// Terms are left for the task to check. Errors carry their KeyPath.
absl::StatusOr<proto::Experiment> ExperimentFromTree(const Tree& root);

// A key's default as YAML, or an empty string if it has none.
std::string DefaultLiteral(const google::protobuf::FieldDescriptor& field);

// Parses a YAML literal from our own source code. Invalid YAML is a bug, and fails a CHECK.
proto::Value ValueFromLiteral(std::string_view yaml);

}  // namespace landfall::config

// The metadata that mjlab, and trainers that follow it, attach to an ONNX policy. Each entry is a
// list with commas between its items.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "policy/controller/controller_spec.h"

namespace landfall::transfer {

using OnnxMetadata = std::map<std::string, std::string>;

// The items of an entry, or none if the metadata lacks it.
std::vector<std::string> MetadataItems(const OnnxMetadata& metadata, const std::string& key);

// Reads `items` as numbers, which may be infinite. `entry` is for the error.
absl::StatusOr<std::vector<double>> MetadataNumbers(const char* entry,
                                                    const std::vector<std::string>& items);

// The KEY=VALUE overrides that give an experiment the joints' order, the gains, the default pose
// and the action scales of the metadata. `controller` is the experiment's own, or null if it cannot
// be compiled without those. Its values stay where they agree within the metadata's three decimals.
absl::StatusOr<std::vector<std::string>> OverridesOf(const OnnxMetadata& metadata,
                                                     const policy::ControllerSpec* controller);

}  // namespace landfall::transfer

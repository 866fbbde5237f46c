#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/file/deployment.h"
#include "proto/transfer.pb.h"
#include "transfer/eval/scenario.h"
#include "transfer/export/controller_graph.h"

namespace landfall::transfer {

// Writes policy.json and golden.json, the two JSON files of an export (docs/runtime.md).

std::vector<OutputSpec> OutputsOf(const task::Task& task);

std::string PolicyJson(const Subject& subject, const policy::Deployment& deployment, int state_size,
                       const std::optional<proto::GateReport>& verdict);

std::string GoldenJson(const policy::Deployment& deployment,
                       const std::vector<OutputSpec>& outputs);

}  // namespace landfall::transfer

#pragma once

#include <string>

#include "common/store/run_folder.h"
#include "proto/transfer.pb.h"

namespace landfall::transfer {

// Returns the HTML of the gate's report, with the learning curves of `run`.
std::string GatePage(const proto::GateReport& report, const store::RunFolder& run);

}  // namespace landfall::transfer

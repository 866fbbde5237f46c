#pragma once

#include <string>

#include "proto/transfer.pb.h"

namespace landfall::cli {

std::string EvalText(const proto::EvalReport& report);
std::string GateText(const proto::GateReport& report);

}  // namespace landfall::cli

// The tables of identify, compare and refine, the same in the terminal and in the pages.
#pragma once

#include <string>
#include <vector>

#include "proto/identify.pb.h"

namespace landfall::transfer {

// A table whose first row is the heading. It is empty if there is nothing to list.
using TextRows = std::vector<std::vector<std::string>>;

TextRows EstimateRows(const google::protobuf::RepeatedPtrField<proto::Estimate>& estimates);
TextRows ValidationRows(const proto::Validation& validation);
// This table has no heading row.
TextRows ComparisonRows(const proto::CompareReport& report);

std::string SplitText(const proto::IdentifyReport& report);
std::string VerdictText(const proto::CompareReport& report);

}  // namespace landfall::transfer

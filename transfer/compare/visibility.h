// Whether a log could show a wiring fault at all.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "transfer/compare/repairs.h"

namespace landfall::transfer {

// Says why the recordings cannot tell this fault from a robot that sags or is blocked, as in "knee
// does not move". Returns nullopt if they can. A flipped sign shows when the joint moves, and a
// swap shows when the two joints move differently. Either shows if it puts a joint outside its
// range.
std::optional<std::string> WhyNotVisible(const Repair& repair, const sim::Robot& robot,
                                         std::span<const Recording> recordings);

}  // namespace landfall::transfer

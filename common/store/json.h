#pragma once

#include <google/protobuf/message.h>

#include <string>

namespace landfall::store {

// JSON with the fields' own names, in their order, ending in a line break. Unlike Protobuf's own
// mapping, 64-bit integers are numbers, and a number that is not finite is null.
std::string ToJson(const google::protobuf::Message& message, bool one_line = false);

}  // namespace landfall::store

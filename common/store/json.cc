#include "common/store/json.h"

#include <map>
#include <nlohmann/json.hpp>

#include "absl/log/log.h"

namespace landfall::store {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Json = nlohmann::ordered_json;

Json AsJson(const Message& message);

// Item `index` of a repeated field, or the value of a singular field if `index` is -1.
Json Item(const Message& message, const FieldDescriptor* field, int index) {
  const auto& access = *message.GetReflection();
  const bool single = index < 0;
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return single ? access.GetInt32(message, field)
                    : access.GetRepeatedInt32(message, field, index);
    case FieldDescriptor::CPPTYPE_INT64:
      return single ? access.GetInt64(message, field)
                    : access.GetRepeatedInt64(message, field, index);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return single ? access.GetDouble(message, field)
                    : access.GetRepeatedDouble(message, field, index);
    case FieldDescriptor::CPPTYPE_BOOL:
      return single ? access.GetBool(message, field)
                    : access.GetRepeatedBool(message, field, index);
    case FieldDescriptor::CPPTYPE_STRING:
      return single ? access.GetString(message, field)
                    : access.GetRepeatedString(message, field, index);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return AsJson(single ? access.GetMessage(message, field)
                           : access.GetRepeatedMessage(message, field, index));
    default:
      LOG(FATAL) << field->full_name() << " has a type that reports do not use";
  }
}

Json AsJson(const Message& message) {
  const auto& access = *message.GetReflection();
  Json object = Json::object();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    const std::string name(field->name());
    if (!field->is_repeated()) {
      if (!field->has_presence() || access.HasField(message, field))
        object[name] = Item(message, field, -1);
      continue;
    }
    Json items = Json::array();
    for (int item = 0; item < access.FieldSize(message, field); ++item) {
      items.push_back(Item(message, field, item));
    }
    if (field->is_map()) {
      // Protobuf's maps have no order.
      std::map<std::string, Json> sorted;
      for (const Json& entry : items) sorted[entry.at("key")] = entry.at("value");
      items = sorted;
    }
    object[name] = std::move(items);
  }
  return object;
}

}  // namespace

std::string ToJson(const Message& message, bool one_line) {
  return AsJson(message).dump(one_line ? -1 : 2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace landfall::store

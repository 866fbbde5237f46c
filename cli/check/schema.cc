#include "cli/check/schema.h"

#include <cmath>
#include <map>

#include "nlohmann/json.hpp"
#include "proto/options.pb.h"
#include "task/term.h"

namespace landfall::task {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using Json = nlohmann::ordered_json;

Json Typed(const char* type) { return {{"type", Json::array({type, "null"})}}; }

Json AnyOf(Json choices) { return {{"anyOf", std::move(choices)}}; }

// Numbers may also be strings, because YAML 1.1 reads 4e6 as a string, and YAML 1.2 does so with
// 4_000.
Json Number(double min, double max) {
  Json number = {{"type", Json::array({"number", "string", "null"})},
                 {"pattern", "^[-+]?[0-9._]+([eE][-+]?[0-9]+)?$"}};
  if (std::isfinite(min)) number["minimum"] = min;
  if (std::isfinite(max)) number["maximum"] = max;
  return number;
}

Json ListOf(Json item) {
  Json list = Typed("array");
  list["items"] = std::move(item);
  return list;
}

Json MappingOf(Json properties, Json others = false) {
  Json mapping = Typed("object");
  mapping["properties"] = std::move(properties);
  mapping["additionalProperties"] = std::move(others);
  return mapping;
}

Json EnumOf(Json words) {
  words.push_back(nullptr);
  return {{"enum", std::move(words)}};
}

Json OfParameter(const Parameter& parameter) {
  using enum Parameter::Kind;
  Json number = Number(parameter.limits.min, parameter.limits.max);
  switch (parameter.kind) {
    case kNumber:
      return number;
    case kRange:
      return AnyOf(Json::array({number, ListOf(number)}));
    case kNames:
      return AnyOf(Json::array({Typed("string"), ListOf(Typed("string"))}));
    case kNumberByName:
      return AnyOf(Json::array({number, MappingOf(Json::object(), number)}));
    case kChoice:
      return EnumOf(parameter.choices);
    case kFlag:
      return Typed("boolean");
    case kVector:
      return ListOf(number);
    case kPairs:
      return ListOf(ListOf(number));
    case kChoiceOrNumbers:
      return AnyOf(Json::array({EnumOf(parameter.choices), ListOf(number)}));
    case kText:
      break;
  }
  return AnyOf(Json::array({Typed("string"), Typed("number")}));
}

template <typename Term>
Json OfTerm(const Definition<Term>& definition) {
  Json properties = {{"type", Json::object()}};
  for (const Parameter& parameter : definition.parameters)
    (properties[parameter.name] = OfParameter(parameter))["description"] = parameter.doc;
  Json term = MappingOf(std::move(properties));
  term["description"] = definition.doc;
  return term;
}

// A term's type is its `type` key, or else its name. A term with an unknown name and no `type` is
// allowed, since it may get its type from a file that this one extends.
template <typename Term>
Json OfSection(const Catalog<Term>& catalog, const std::string& section, Json& definitions) {
  Json by_name = Json::object();
  Json by_type = Json::array();
  const Json has_type = {{"type", "object"}, {"required", Json::array({"type"})}};
  const Json typed = {{"$ref", "#/definitions/" + section}};
  Json types = Json::array();
  for (const Definition<Term>& definition : catalog) {
    const std::string name = section + "." + definition.type;
    definitions[name] = OfTerm(definition);
    const Json reference = {{"$ref", "#/definitions/" + name}};
    by_name[definition.type] = {
        {"description", definition.doc}, {"if", has_type}, {"then", typed}, {"else", reference}};
    Json is_type = has_type;
    is_type["properties"]["type"]["const"] = definition.type;
    by_type.push_back({{"if", is_type}, {"then", reference}});
    types.push_back(definition.type);
  }
  definitions[section] = {{"allOf", by_type}};
  // In `observations` and `sensors`, the experiment's own signals are types too, so the built-in
  // types are only examples.
  definitions[section]["properties"]["type"]
             [section == "observations" || section == "sensors" ? "examples" : "enum"] = types;
  return MappingOf(std::move(by_name), typed);
}

class Schema {
 public:
  Json Build() {
    const auto add = [this](const std::string& section, const auto& catalog) {
      sections_[section] = OfSection(catalog, section, definitions_);
    };
    add("sensors", SensorTerms());
    add("commands", CommandTerms());
    add("events", EventTerms());
    add("observations", ObservationTerms());
    add("rewards", RewardTerms());
    add("terminations", TerminationTerms());
    add("success", SuccessTerms());
    add("measures", MeasureTerms());
    add("randomizers", RandomizerTerms());
    sections_["variables"] =
        MappingOf(Json::object(),
                  AnyOf(Json::array({Typed("string"), Typed("number"), OfTerm(VariableTerm())})));
    Json signals = Json::array({Typed("string"), Typed("number")});
    for (const Definition<Signal>& definition : SignalTerms())
      signals.push_back(OfTerm(definition));
    sections_["signals"] = MappingOf(Json::object(), AnyOf(signals));

    Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                   {"title", "Landfall experiment"}};
    schema.update(OfMessage(*proto::Experiment::descriptor()));
    schema["properties"]["extends"] = OfParameter({.kind = Parameter::Kind::kNames});
    schema["patternProperties"]["^x-"] = Json::object();
    schema["definitions"] = definitions_;
    return schema;
  }

 private:
  Json OfMessage(const Descriptor& type) {
    Json properties = Json::object();
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor& field = *type.field(i);
      const proto::KeyRule& rule = field.options().GetExtension(proto::key);
      Json& property = properties[std::string(field.name())];
      if (rule.keyed()) {
        const std::string section(&type == proto::Observations::descriptor() ? "observations"
                                                                             : field.name());
        property = &type != proto::Stage::descriptor() && sections_.contains(section)
                       ? sections_[section]
                       : Typed("object");
      } else if (field.is_repeated() && rule.path()) {
        property = {{"anyOf", {Typed("string"), ListOf(Typed("string"))}}};
      } else {
        property = field.is_repeated() ? ListOf(OfItem(field, rule)) : OfItem(field, rule);
      }
      if (rule.has_doc()) property["description"] = rule.doc();
    }
    return MappingOf(std::move(properties));
  }

  Json OfItem(const FieldDescriptor& field, const proto::KeyRule& rule) {
    if (field.message_type() == proto::Value::descriptor()) return Json::object();
    if (field.message_type() != nullptr) return OfMessage(*field.message_type());
    if (field.cpp_type() == FieldDescriptor::CPPTYPE_BOOL) return Typed("boolean");
    if (field.cpp_type() != FieldDescriptor::CPPTYPE_STRING) return Number(rule.min(), rule.max());
    return rule.one_of().empty()
               ? Typed("string")
               : EnumOf(std::vector<std::string>(rule.one_of().begin(), rule.one_of().end()));
  }

  Json definitions_ = Json::object();
  std::map<std::string, Json> sections_;
};

}  // namespace

std::string JsonSchema() { return Schema().Build().dump() + "\n"; }

}  // namespace landfall::task

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/config/key_error.h"
#include "proto/experiment.pb.h"
#include "sim/model/names.h"

namespace landfall::task {

struct Range {
  double low = 0;
  double high = 0;
};

// A parameter's value, which the curriculum may change from episode to episode.
struct Staged {
  // Returns the value in the episode that has these `settings`. A single number is returned as a
  // range with equal ends.
  [[nodiscard]] Range In(std::span<const Range> settings) const {
    return index < 0 ? fixed : settings[index];
  }
  Range fixed;
  // The index in an episode's settings, or -1 if no stage changes the value and `fixed` applies.
  int index = -1;
};

// Declares one parameter of a term. Its validation, its schema and its entry in the reference are
// generated from this.
struct Parameter {
  enum class Kind : uint8_t {
    kNumber,
    // [low, high], or one number for both.
    kRange,
    // Names or patterns. Like kNumberByName, it is checked against the model when it is read.
    kNames,
    // One number, or a mapping from names or patterns to numbers.
    kNumberByName,
    // One of `choices`.
    kChoice,
    kFlag,
    // [x, y, z].
    kVector,
    // A list of lists of two numbers.
    kPairs,
    // A name or an expression. A number counts as its text.
    kText,
    // One of `choices`, or a list of numbers.
    kChoiceOrNumbers,
  };

  std::string name;
  Kind kind = Kind::kNumber;
  // The default, as YAML. Empty if there is none and the parameter is required.
  std::string fallback;
  std::string doc;
  sim::Limits limits;
  std::vector<std::string> choices;
  // Whether curriculum stages may change the parameter. It must then be a number or a range, and is
  // read with TermContext::StagedValue.
  bool staged = false;
  // Whether the parameter may be left out although it has no default.
  bool is_optional = false;
};

inline Parameter MarkStaged(Parameter parameter) {
  parameter.staged = true;
  return parameter;
}

absl::StatusOr<Range> ReadRange(const proto::Value& value, const config::KeyPath& path,
                                sim::Limits limits);

// The value of `name` in a mapping, or null.
const proto::Value* FindValue(const proto::Value& mapping, std::string_view name);

// The type of a term: its `type` key, or its name if it has no such key.
std::string TypeOf(const proto::Entry& term);

// The index in `types` of the type of `term`.
absl::StatusOr<size_t> FindTermType(const proto::Entry& term, const config::KeyPath& path,
                                    std::span<const std::string> types);

// Checks the parameters of `term` and rewrites it in full: its type, and then every parameter in
// the order of `parameters`, defaults included.
absl::Status CompleteTerm(const std::string& type, std::span<const Parameter> parameters,
                          const config::KeyPath& path, proto::Entry& term);

}  // namespace landfall::task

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
  // `settings` are the episode's. A number is both ends.
  [[nodiscard]] Range In(std::span<const Range> settings) const {
    return index < 0 ? fixed : settings[index];
  }
  Range fixed;
  int index = -1;
};

// One parameter of a term, from which its validation and its line in the reference follow.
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
  // Stages may change it. It is a number or a range, and is read with TermContext::StagedValue.
  bool staged = false;
  // It has no default, and may be left out all the same.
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

// Its `type` key, or else its name.
std::string TypeOf(const proto::Entry& term);

// The index in `types` of the type of `term`.
absl::StatusOr<size_t> FindTermType(const proto::Entry& term, const config::KeyPath& path,
                                    std::span<const std::string> types);

// Checks the parameters of `term` and rewrites it in full: its type, and then every parameter in
// the order of `parameters`, defaults included.
absl::Status CompleteTerm(const std::string& type, std::span<const Parameter> parameters,
                          const config::KeyPath& path, proto::Entry& term);

}  // namespace landfall::task

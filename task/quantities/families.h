// The families of quantities, each in its own file, and the helpers that they share.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "task/quantities/quantities.h"
#include "task/term_context.h"

namespace landfall::task::quantities {

using Names = Quantity::Names;
using Result = absl::StatusOr<Source>;
using Definitions = std::vector<Quantity>;

void AddJoints(Definitions& all);
void AddEpisode(Definitions& all);
void AddBase(Definitions& all);
void AddFrames(Definitions& all);
void AddContacts(Definitions& all);
void AddEngine(Definitions& all);
void AddMotion(Definitions& all);

// The limit on the names in parentheses, for a quantity that takes any number of them.
inline constexpr size_t kAny = 1000;

// Returns the indices in `among` that the names or patterns match. An empty list selects all.
absl::StatusOr<std::vector<int>> SelectNames(const sim::NameSet& among, const Names& names);

// Held joints are included only if a name or a pattern selects them.
inline absl::StatusOr<std::vector<int>> SelectJoints(const sim::Robot& robot, const Names& names) {
  return SelectNames(names.empty() ? robot.DrivenJointNames() : robot.JointNames(), names);
}

// A source with one value for each picked index, which `value(view, index)` gives.
template <typename Value>
Result IndexedSource(absl::StatusOr<std::vector<int>> picked, const Value& value) {
  ABSL_RETURN_IF_ERROR(picked.status());
  return Source::Of(picked->size(), [indices = *picked, value]<typename Number>(
                                        const View& view, std::span<Number> out) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = static_cast<Number>(value(view, indices[i]));
  });
}

// A source that copies `size` values of the span `array(view)`, starting at `first`.
template <typename Array>
Source SliceSource(size_t size, const Array& array, size_t first = 0) {
  return Source::Of(size, [=](const View& view, auto out) {
    std::copy_n(array(view).begin() + first, out.size(), out.begin());
  });
}

// A quantity with the single value `value(view)`.
template <typename Value>
Quantity ScalarQuantity(const char* name, const char* doc, Value value) {
  return {name, "", doc, 0, 0, [value](TermContext&, const Names&) {
            return IndexedSource(std::vector{0},
                                 [value](const View& view, int) { return value(view); });
          }};
}

// An input of the controller that copies one member of the readings.
template <typename Values>
Signal SensorSignal(const policy::InputSpec& spec, Values sim::Readings::* member) {
  return {spec, SliceSource(spec.size, [member](const View& view) {
                  return std::span(view.robot.*member);
                }).read_floats};
}

// Offers the quantity's true value, with no names in parentheses, as a privileged observation.
// `unit` and `frame` are stored in policy files.
void ObservePrivileged(Quantity& quantity, const std::string& doc, const std::string& unit,
                       const std::string& frame, const std::function<Mirror(TermContext&)>& mirror);

}  // namespace landfall::task::quantities

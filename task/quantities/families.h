// The families of quantities, a file for each, and what they share.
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

// The most names in the brackets of a quantity that takes any number.
inline constexpr size_t kAny = 1000;

// The indices of `names` among a set. No names mean all.
absl::StatusOr<std::vector<int>> SelectNames(const sim::NameSet& among, const Names& names);

// `value` takes a view and one of the indices.
template <typename Value>
Result IndexedSource(absl::StatusOr<std::vector<int>> picked, const Value& value) {
  ABSL_RETURN_IF_ERROR(picked.status());
  return Source::Of(picked->size(), [indices = *picked, value]<typename Number>(
                                        const View& view, std::span<Number> out) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = static_cast<Number>(value(view, indices[i]));
  });
}

// `array` takes a view. The source has `size` of its values, from `first` on.
template <typename Array>
Source SliceSource(size_t size, Array array, size_t first = 0) {
  return Source::Of(size, [=](const View& view, auto out) {
    std::copy_n(array(view).begin() + first, out.size(), out.begin());
  });
}

// A quantity of one value, which `value` gives for a view.
template <typename Value>
Quantity ScalarQuantity(const char* name, const char* doc, Value value) {
  return {name, "", doc, 0, 0, [value](TermContext&, const Names&) {
            return IndexedSource(std::vector{0},
                                 [value](const View& view, int) { return value(view); });
          }};
}

// An input of the controller that one of the readings supplies.
template <typename Values>
Signal SensorSignal(policy::InputSpec spec, Values sim::Readings::* member) {
  return {spec, SliceSource(spec.size, [member](const View& view) {
                  return std::span(view.robot.*member);
                }).read_floats};
}

// Makes the true value of a quantity, with no names in its brackets, a privileged observation.
void ObservePrivileged(Quantity& quantity, const std::string& doc, const std::string& unit,
                       const std::string& frame, const std::function<Mirror(TermContext&)>& mirror);

}  // namespace landfall::task::quantities

// The registry of everything that can be read from an environment. Each entry gives the true value,
// which expressions read, and the observation of the same name, if there is one. The two may
// differ, as a robot's sensor differs from the truth.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "task/term.h"

namespace landfall::task {

// A quantity whose names have been resolved.
struct Source {
  // `reader` takes a view and a span of `size` floats or doubles, which it fills.
  template <typename Reader>
  static Source Of(size_t size, const Reader& reader) {
    return {size, reader, reader};
  }

  size_t size = 0;
  std::function<void(const View&, std::span<double>)> read;
  std::function<void(const View&, std::span<float>)> read_floats;
};

struct Quantity {
  // The names or patterns in parentheses after the quantity's name in an expression.
  using Names = std::vector<std::string>;

  std::string name;
  // `arguments` and `doc` are printed in the reference.
  std::string arguments;
  std::string doc;
  size_t fewest_names;
  size_t most_names;
  std::function<absl::StatusOr<Source>(TermContext&, const Names&)> bind;
  // The observation of the same name. Its `bind` is empty if there is none. Quantities() sets its
  // `type`.
  Definition<Observation> observation;
};

const std::vector<Quantity>& Quantities();

// The controller's inputs `command` and `base_quat`, which several observations read.
Signal CommandSignal(TermContext& context);
Signal BaseQuaternionSignal();

}  // namespace landfall::task

#pragma once

#include <mujoco/mujoco.h>

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/config/key_error.h"
#include "proto/experiment.pb.h"

namespace landfall::sim {

struct Limits {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
};

// Reads a number from the experiment, and checks that it is within `limits`.
absl::StatusOr<double> ReadNumber(const proto::Value& value, const config::KeyPath& path,
                                  Limits limits);

// The items of a list, with nested lists flattened. Any other value gives a list of that one value.
std::vector<proto::Value> Flattened(const proto::Value& value);

// The names of one kind of element, such as joints. An experiment selects from them by name, or by
// a pattern with * and ?. A name or pattern that matches nothing is an error.
class NameSet {
 public:
  // `kind` is the word for an element in messages, such as "joint". An empty name is matched only
  // by "*". `unused` has names that exist but take no number, which Assign skips without an error.
  NameSet(std::string kind, std::vector<std::string> names, std::vector<std::string> unused = {});

  // All of the model's bodies, geoms, joints, sites, sensors or actuators, by id.
  static NameSet Of(const mjModel& model, mjtObj type);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  [[nodiscard]] std::vector<std::string> NamesAt(std::span<const int> indices) const;

  // The indices that a name, a pattern or a list of them matches, in the order asked for and
  // without repeats.
  [[nodiscard]] absl::StatusOr<std::vector<int>> Select(const proto::Value& value,
                                                        const config::KeyPath& path) const;

  // Returns one number for each name. `value` is either one number for all of them, or a mapping
  // from names and patterns to numbers, in which later entries override earlier ones. `numbers` has
  // the defaults, with NaN where the mapping must give a value.
  [[nodiscard]] absl::StatusOr<std::vector<double>> Assign(const proto::Value& value,
                                                           const config::KeyPath& path,
                                                           Limits limits,
                                                           std::vector<double> numbers) const;

 private:
  [[nodiscard]] absl::StatusOr<std::vector<int>> Match(const std::string& pattern,
                                                       const config::KeyPath& path) const;

  std::string kind_;
  std::vector<std::string> names_;
  std::vector<std::string> unused_;
};

}  // namespace landfall::sim

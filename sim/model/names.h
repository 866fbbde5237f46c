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

// A number of the experiment within `limits`.
absl::StatusOr<double> ReadNumber(const proto::Value& value, const config::KeyPath& path,
                                  Limits limits);

// The items of a list and of the lists in it, or a single value alone.
std::vector<proto::Value> Flattened(const proto::Value& value);

// Things of one kind that an experiment picks by name, or by a pattern with * and ?. A name or
// pattern that matches nothing is an error.
class NameSet {
 public:
  // `kind` is for messages: "joint". An empty name is matched only by "*".
  // Assign passes over the names in `unused`, which exist and take no number.
  NameSet(std::string kind, std::vector<std::string> names, std::vector<std::string> unused = {});

  // All of the model's bodies, geoms, joints, sites, sensors or actuators, by id.
  static NameSet Of(const mjModel& model, mjtObj type);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  [[nodiscard]] std::vector<std::string> NamesAt(std::span<const int> indices) const;

  // From a name or a list of them: indices in the order asked for, each once.
  [[nodiscard]] absl::StatusOr<std::vector<int>> Select(const proto::Value& value,
                                                        const config::KeyPath& path) const;

  // From one number for all, or a mapping in which later names override earlier ones. `numbers`
  // has what stands for those that are left out, or NaN where they may not be.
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

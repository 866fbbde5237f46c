// What most tests build their subjects from. Tests run in the root of the checkout.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "policy/file/policy.h"
#include "task/compile/task.h"
#include "task/rollout/actor.h"

namespace landfall {

using Words = std::vector<std::string>;

inline constexpr const char* kGo2Walk = "configs/go2_walk_base.yaml";
inline constexpr const char* kCartpole = "tests/data/cartpole.yaml";
inline constexpr const char* kEverything = "tests/data/everything.yaml";

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// These match a Status or a StatusOr. The packaged Abseil lacks its own matchers.
MATCHER(IsOk, "") { return StatusOf(arg).ok(); }

MATCHER_P(HasError, message, "") {
  const absl::Status status = StatusOf(arg);
  return !status.ok() && testing::Value(std::string(status.message()), message);
}

// An error whose message has every one of `parts`.
template <typename... Parts>
auto FailsWith(const Parts&... parts) {
  return HasError(testing::AllOf(testing::_, testing::HasSubstr(parts)...));
}

// A new folder that is removed with its contents.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  std::string operator/(const std::string& name) const { return path_ / name; }

  // Returns the file's path.
  std::string Write(const std::string& name,
                    std::string_view contents) const;  // NOLINT(modernize-use-nodiscard)

 private:
  std::filesystem::path path_;
};

std::string Contents(const std::filesystem::path& file);

std::shared_ptr<const task::Task> TaskOf(const std::string& file, const Words& overrides = {});

// Layers of the given widths with seeded weights, and a normaliser that is not the identity.
// One layer with the `weights` [outputs, inputs], and no normaliser.
policy::graph::Graph LinearNetwork(const std::vector<float>& weights,
                                   const std::vector<float>& bias);
// Gives a described network random parameters, and puts a random normaliser before it.
policy::graph::Graph WithRandomWeights(policy::graph::Graph network, uint64_t seed);

policy::Policy RandomPolicy(const task::Task& task);
proto::PolicyVersion RandomVersion(const task::Task& task, int stage = 0);
rollout::Actor RandomActor(const task::Task& task, int stage = 0);
// A run's folder with one checkpoint, of that policy. Its weights' hash is "abc".
void WriteRandomRun(const task::Task& task, const std::string& folder);

// How often this thread has called operator new.
int64_t Allocations();

inline std::shared_ptr<const proto::Trajectory> Shared(const proto::Trajectory& trajectory) {
  return std::make_shared<const proto::Trajectory>(trajectory);
}

}  // namespace landfall

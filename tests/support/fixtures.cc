#include "tests/support/fixtures.h"

#include <cmath>
#include <cstdlib>

#include "absl/log/check.h"
#include "common/base/files.h"
#include "common/base/random.h"
#include "common/policy/policy_file.h"
#include "common/rollout/load.h"

namespace landfall {

TempFolder::TempFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "landfall-test-XXXXXX";
  CHECK(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::Write(const std::string& name, std::string_view contents) const {
  CHECK_OK(WriteFileAtomically(path_ / name, contents));
  return path_ / name;
}

std::string Contents(const std::filesystem::path& file) {
  return ReadFile(file, size_t{1} << 30).value();
}

std::shared_ptr<const task::Task> TaskOf(const std::string& file, const Words& overrides) {
  return rollout::LoadTask(file, overrides).value();
}

policy::NetworkWeights RandomNetwork(int inputs, const std::vector<int>& widths, uint64_t seed) {
  Random random(seed);
  const auto draw = [&random](int count, double low, double high) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random.Uniform(low, high));
    return values;
  };
  policy::NetworkWeights network{draw(inputs, -0.2, 0.2), draw(inputs, 0.5, 1.5), 3};
  for (const int width : widths) {
    const double bound = 1.5 / std::sqrt(inputs);
    network.layers.push_back({draw(inputs * width, -bound, bound), draw(width, -0.3, 0.3)});
    inputs = width;
  }
  return network;
}

policy::Policy RandomPolicy(const task::Task& task) {
  return {task.actor.spec, RandomNetwork(task.actor.size, {24, task.action_size()}, 1),
          std::vector<float>(task.action_size(), -0.5)};
}

proto::PolicyVersion RandomVersion(const task::Task& task, int stage) {
  proto::PolicyVersion version;
  version.set_policy(policy::EncodePolicy(RandomPolicy(task)));
  *version.mutable_conditions() = task.Stage(stage);
  return version;
}

rollout::Actor RandomActor(const task::Task& task, int stage) {
  return rollout::Actor::Create(task, RandomVersion(task, stage)).value();
}

}  // namespace landfall

#include "tests/support/fixtures.h"

#include <cmath>
#include <cstdlib>
#include <new>

#include "absl/log/check.h"
#include "common/base/files.h"
#include "common/base/random.h"
#include "common/store/run_folder.h"
#include "policy/file/policy_file.h"
#include "policy/network/layers.h"
#include "task/compile/networks.h"
#include "task/rollout/load.h"

namespace {
thread_local int64_t allocations = 0;
}  // namespace

#if __has_feature(address_sanitizer)
// The sanitizer has its own operator new, and calls this from it.
extern "C" [[gnu::visibility("default")]] void __sanitizer_malloc_hook(const volatile void*,
                                                                       size_t) {
  ++allocations;
}
#else
// Counts this thread's allocations. The library's operator delete pairs with malloc.
// NOLINTNEXTLINE(misc-new-delete-overloads)
[[gnu::noinline, gnu::visibility("default")]] void* operator new(size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
#endif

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

policy::graph::Graph LinearNetwork(const std::vector<float>& weights,
                                   const std::vector<float>& bias) {
  policy::graph::Builder builder;
  const policy::graph::Value inputs =
      builder.Read(policy::kNetworkInput, 0, static_cast<int>(weights.size() / bias.size()));
  builder.Write(policy::kNetworkOutput, 0,
                policy::Dense("actor.0", inputs, static_cast<int>(bias.size())));
  policy::graph::Graph network = builder.Finish();
  network.nodes[1].values = weights;
  network.nodes[2].values = bias;
  return network;
}

policy::graph::Graph WithRandomWeights(policy::graph::Graph network, uint64_t seed) {
  Random random(seed);
  const auto draw = [&random](int64_t count, double low, double high) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random.Uniform(low, high));
    return values;
  };
  const int inputs = network.PortWidth(policy::kNetworkInput);
  const std::vector<float> means = draw(inputs, -0.2, 0.2);
  const std::vector<float> scales = draw(inputs, 0.5, 1.5);
  for (policy::graph::Node& node : network.nodes) {
    const double bound = node.rows > 0 ? 1.5 / std::sqrt(node.width) : 0.3;
    if (node.op == policy::graph::Op::kParameter) node.values = draw(node.size(), -bound, bound);
  }
  return policy::WithNormalizer(network, means, scales, 3);
}

policy::Policy RandomPolicy(const task::Task& task) {
  proto::Experiment small = task.experiment();
  small.mutable_network()->clear_actor();
  small.mutable_network()->add_actor(24);
  return {task.actor.spec, WithRandomWeights(task::DescribeActor(small, task.actor.spec), 1),
          std::vector<float>(task.action_size(), -0.5)};
}

proto::PolicyVersion RandomVersion(const task::Task& task, int stage) {
  proto::PolicyVersion version;
  version.set_policy(policy::EncodePolicy(RandomPolicy(task)));
  *version.mutable_conditions() = task.Stage(stage);
  return version;
}

void WriteRandomRun(const task::Task& task, const std::string& folder) {
  const store::RunFolder run(folder);
  proto::Checkpoint checkpoint;
  checkpoint.set_weights_sha256("abc");
  *checkpoint.add_versions() = RandomVersion(task);
  CHECK_OK(run.WriteExperiment(task.bundle));
  CHECK_OK(run.WriteCheckpoint(checkpoint));
}

int64_t Allocations() { return allocations; }

rollout::Actor RandomActor(const task::Task& task, int stage) {
  return rollout::Actor::Create(task, RandomVersion(task, stage)).value();
}

}  // namespace landfall

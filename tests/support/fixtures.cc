#include "tests/support/fixtures.h"

#include <cmath>
#include <cstdlib>
#include <new>

#include "absl/log/check.h"
#include "common/base/files.h"
#include "common/base/random.h"
#include "common/store/run_folder.h"
#include "policy/file/policy_file.h"
#include "task/compile/encoding.h"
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
  const int width = task.recurrent_width();
  const policy::Encoding encoding =
      task::ActorsEncoding(task.experiment().network(), task.actor.spec);
  const int features = encoding.FeatureSize(task.actor.size);
  policy::NetworkWeights network = RandomNetwork(features + width, {24, task.action_size()}, 1);
  network.input_mean.resize(task.actor.size, 0.3F);
  network.input_scale.resize(task.actor.size, 2);
  network.encoding = encoding;
  for (const policy::Encoder& encoder : encoding.encoders) {
    encoder.ForEachLayer([&](const policy::Convolution& layer, const policy::ImageShape& image) {
      const uint64_t seed = 4 + network.encoder_layers.size();
      network.encoder_layers.push_back(
          RandomNetwork(layer.WindowIn(image).size(), {layer.channels}, seed).layers[0]);
    });
  }
  if (width > 0) {
    network.gru = {RandomNetwork(features, {3 * width}, 2).layers[0],
                   RandomNetwork(width, {3 * width}, 3).layers[0]};
  }
  return {task.actor.spec, network, std::vector<float>(task.action_size(), -0.5)};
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

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "learner/ppo/libtorch/autograd.h"
#include "learner/ppo/libtorch/backends.h"
#include "learner/ppo/libtorch/stream.h"

namespace landfall::ppo::libtorch {
namespace {

// An array on the device, and its twin in pinned memory, from which the device copies by itself.
struct Staged {
  at::Tensor host;
  at::Tensor device;
};

// A CUDA graph repeats its operations on the same memory and with the same constants. So
// minibatches are padded to one size, and a graph is recorded again whenever an array has to change
// its size.
//
// Every method but Start waits for the stream before it returns, and Finish follows Start. The host
// therefore never writes pinned memory that the device is still reading.
class DeviceBackend final : public Backend {
 public:
  explicit DeviceBackend(const NetworkSpec& spec)
      : spec_(spec),
        device_(spec.executor.device == Device::kCuda ? at::kCUDA : at::kCPU),
        stream_(Stream::On(device_)),
        autograd_(spec, device_) {
    stream_->Run([&] {
      Resize({spec.packing.size()}, at::kFloat, packed_);
      Resize({autograd_.result_size()}, at::kFloat, result_);
      Resize({spec.actions}, at::kFloat, proximal_log_std_);
    });
  }

  void SetParameters(const Block& block, std::span<const float> packed) override {
    std::copy_n(&packed[block.offset], block.size, packed_.host.data_ptr<float>() + block.offset);
  }

  void Evaluate(std::span<Partition> partitions) override {
    UseOneThread();
    // An update that failed may have left a step under way.
    stream_->Wait();
    stream_->Run([&] {
      Upload(packed_);
      UploadArrays(partitions, /*has_targets=*/false);
      const bool is_actor = spec_.role == Role::kActor;
      const BatchTensors batch = OnDevice();
      Scatter(Run(batch.rows.observations, batch.sequences), &Batch::observations,
              is_actor ? &Outputs::means : &Outputs::values, partitions);
      if (is_actor) return;
      for (const auto& [inputs, outputs] :
           {std::pair(&Batch::last_observations, &Outputs::last_values),
            {&Batch::final_observations, &Outputs::final_values}}) {
        std::vector<at::Tensor> parts;
        for (const Partition& partition : partitions)
          parts.push_back(ViewOf(partition.batch.*inputs, spec_.shapes.observations));
        Scatter(Run(at::cat(parts).to(device_), {}), inputs, outputs, partitions);
      }
    });
    if (spec_.role == Role::kCritic) return;
    const std::vector<float> log_std = autograd_.LogStd(packed_.host);
    for (Partition& partition : partitions) partition.targets.proximal.log_std = log_std;
    std::ranges::copy(log_std, proximal_log_std_.host.data_ptr<float>());
  }

  void SetTargets(const Options& options, std::span<const Partition> partitions) override {
    const auto constants = [](const Options& of) {
      return std::tuple(of.clip, of.value_clip, of.value_weight, of.entropy_weight);
    };
    if (constants(options) != constants(options_)) graphs_ = {};
    options_ = options;
    steps_ = spec_.recurrent_width > 0 ? partitions.front().batch.steps : 0;
    first_rows_ = {0};
    for (const Partition& partition : partitions)
      first_rows_.push_back(first_rows_.back() + std::ssize(partition.targets.values));
    stream_->Run([&] {
      Upload(proximal_log_std_);
      UploadArrays(partitions, /*has_targets=*/true);
    });
    stream_->Wait();
  }

  void Start(std::span<const Piece> pieces, bool is_exact, GradientSink& /*sink*/) override {
    Selection chosen;
    for (const auto& [partition, rows] : pieces) chosen.Add(rows, first_rows_[partition], steps_);
    stream_->Run([&] {
      Upload(packed_);
      UploadPadded(chosen.rows, rows_);
      UploadPadded(chosen.envs, envs_);
      UploadPadded(chosen.places, places_);
      Resize(rows_.host.sizes(), at::kFloat, weights_);
      weights_.host.zero_().slice(0, 0, std::ssize(chosen.rows)).fill_(1);
      Upload(weights_);
    });
    const bool rounds = spec_.executor.precision == Precision::kBfloat16 && !is_exact;
    Stream::Work& graph = graphs_[rounds ? 1 : 0];
    if (!graph) {
      graph = stream_->Record([this, rounds] {
        result_.device.copy_(
            autograd_.Differentiate(packed_.device, OnDevice(),
                                    {rows_.device, envs_.device, places_.device, weights_.device},
                                    options_, rounds ? at::kBFloat16 : at::kFloat));
      });
    }
    graph();
    stream_->Run([&] { result_.host.copy_(result_.device, /*non_blocking=*/true); });
  }

  void Finish(GradientSink& sink) override {
    stream_->Wait();
    autograd_.Deliver(result_.host, sink);
  }

 private:
  static void Upload(const Staged& array) { array.device.copy_(array.host, /*non_blocking=*/true); }

  void Resize(at::IntArrayRef sizes, at::ScalarType type, Staged& array) {
    if (array.host.defined() && array.host.sizes() == sizes) return;
    graphs_ = {};
    array = {at::empty(sizes, at::dtype(type).pinned_memory(device_.is_cuda())),
             at::empty(sizes, at::dtype(type).device(device_))};
  }

  // Pads with the first index, whose loss is finite. The size grows with a margin, since it differs
  // a little between minibatches, and shrinks only by half.
  void UploadPadded(const std::vector<int64_t>& indices, Staged& array) {
    const int64_t needed = std::ssize(indices);
    if (needed == 0) return;
    const int64_t room = array.host.defined() ? array.host.size(0) : 0;
    if (room < needed || room > 2 * needed) Resize({needed + needed / 64}, at::kLong, array);
    std::ranges::copy(indices, array.host.fill_(indices.front()).data_ptr<int64_t>());
    Upload(array);
  }

  // Joins the partitions' inputs, or else their targets.
  void UploadArrays(std::span<const Partition> partitions, bool has_targets) {
    std::vector<BatchTensors> batches;
    for (const Partition& partition : partitions)
      batches.push_back(BatchTensors::Of(spec_, partition, has_targets));
    for (size_t i = has_targets ? BatchTensors::kInputArrays : 0;
         i < (has_targets ? arrays_.size() : BatchTensors::kInputArrays); ++i) {
      const auto part = [&](size_t index) { return *batches[index].Arrays()[i]; };
      if (!part(0).defined()) {
        if (arrays_[i].host.defined()) graphs_ = {};
        arrays_[i] = {};
        continue;
      }
      std::vector<int64_t> starts = {0};
      for (size_t k = 0; k < batches.size(); ++k) starts.push_back(starts.back() + part(k).size(0));
      std::vector<int64_t> sizes = part(0).sizes().vec();
      sizes.front() = starts.back();
      Resize(sizes, at::kFloat, arrays_[i]);
      spec_.executor.parallel_for(static_cast<int>(batches.size()), [&](int k) {
        UseOneThread();
        arrays_[i].host.slice(0, starts[k], starts[k + 1]).copy_(part(k));
      });
      Upload(arrays_[i]);
    }
  }

  [[nodiscard]] BatchTensors OnDevice() const {
    BatchTensors batch{.proximal_log_std = proximal_log_std_.device};
    for (size_t i = 0; i < arrays_.size(); ++i) *batch.Arrays()[i] = arrays_[i].device;
    return batch;
  }

  // Evaluates the rows in chunks that bound the device's memory. Returns the outputs on the host.
  [[nodiscard]] at::Tensor Run(const at::Tensor& observations, const Sequences& sequences) const {
    constexpr int64_t kMostRows = 16'384;
    const bool is_recurrent = sequences.memories.defined();
    const int64_t steps = is_recurrent ? sequences.continues.size(1) : 1;
    const int64_t envs = std::max<int64_t>(1, kMostRows / steps);
    std::vector<at::Tensor> outputs;
    for (int64_t env = 0; env * steps < observations.size(0); env += envs) {
      outputs.push_back(autograd_.Evaluate(
          packed_.device, observations.slice(0, env * steps, (env + envs) * steps),
          is_recurrent ? Sequences{sequences.memories.slice(0, env, env + envs),
                                   sequences.continues.slice(0, env, env + envs)}
                       : Sequences()));
    }
    return outputs.empty() ? at::empty({0}) : at::cat(outputs).cpu();
  }

  // Gives each partition as many rows of `all` as its array `inputs` has.
  void Scatter(const at::Tensor& all, std::vector<float> Batch::* inputs,
               std::vector<float> Outputs::* outputs, std::span<Partition> partitions) const {
    int64_t first = 0;
    for (Partition& partition : partitions) {
      const int64_t rows = std::ssize(partition.batch.*inputs) / spec_.shapes.observations;
      CopyTo(all.narrow(0, first, rows), partition.targets.proximal.*outputs);
      first += rows;
    }
  }

  NetworkSpec spec_;
  at::Device device_;
  std::unique_ptr<Stream> stream_;
  Autograd autograd_;
  Options options_;
  // The length of a sequence, or 0 if the network is not recurrent.
  int64_t steps_ = 0;
  // Where each partition starts among the rows.
  std::vector<int64_t> first_rows_;

  Staged packed_;
  Staged proximal_log_std_;
  // As BatchTensors::Arrays.
  std::array<Staged, 12> arrays_;
  // As in SelectionTensors.
  Staged rows_;
  Staged envs_;
  Staged places_;
  Staged weights_;
  Staged result_;
  // In float32 and in bfloat16. They are empty until they are needed.
  std::array<Stream::Work, 2> graphs_;
};

}  // namespace

std::unique_ptr<Backend> MakeDeviceBackend(const NetworkSpec& spec) {
  UseOneThread();
  return std::make_unique<DeviceBackend>(spec);
}

}  // namespace landfall::ppo::libtorch

#include <algorithm>
#include <array>
#include <exception>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/base/machine.h"
#include "common/base/median.h"
#include "common/base/thread_pool.h"
#include "common/program/command_line.h"
#include "learner/ppo/agreement.h"
#include "proto/device.pb.h"

namespace landfall::ppo {
namespace {

constexpr std::array kPrecisions = {Precision::kFloat32, Precision::kBfloat16};

// The usual size for a legged robot: 512-256-128 networks, 4,096 environments of 24 steps, and 5
// epochs of 4 minibatches.
double UpdateSeconds(Device device, Precision precision, int threads) {
  constexpr int kEnvs = 4096;
  constexpr int kSteps = 24;
  const std::vector hidden = {512, 256, 128};
  const Shapes shapes = MlpShapes(60, 47, 12, hidden, hidden);
  // The wide limits keep bfloat16 from giving way to float32.
  const Options options{.epochs = 5,
                        .minibatches = 4,
                        .gamma = 0.97,
                        .lambda = 0.95,
                        .clip = 1,
                        .value_clip = 10,
                        .value_weight = 1,
                        .learning_rate = 1e-5,
                        .min_std = 0.1,
                        .max_std = 2};
  const int partitions = PartitionCount(shapes, kEnvs, kSteps, options.minibatches);
  const Batch each = RandomBatch(shapes, kEnvs / partitions, kSteps, 1);
  ThreadPool pool(threads - 1);
  Updater updater(shapes, {device, precision, std::bind_front(&ThreadPool::ParallelFor, &pool)});
  State state = InitialState(shapes, options);
  std::vector<double> seconds(3);
  for (double& taken : seconds) {
    const absl::Time start = absl::Now();
    updater.Update(
        options, {0, partitions}, [&each](int /*partition*/, Batch& batch) { batch = each; }, 0,
        state);
    taken = absl::ToDoubleSeconds(absl::Now() - start);
  }
  return MedianOf(seconds);
}

struct DeviceCheck {
  void Declare(program::Arguments& arguments) {
    arguments.Number("--threads", 0, 4096, most_threads,
                     "Time the update on 1, 2, 4 and so on up to this many threads, and on the "
                     "GPU; 0 times nothing");
  }

  absl::Status Run(program::Output& output) {
    try {
      const Device device = CudaIsAvailable() ? Device::kCuda : Device::kReference;
      report.set_has_gpu(device == Device::kCuda);
      text = report.has_gpu()
                 ? ""
                 : "There is no GPU, so its code runs on the CPU, without CUDA graphs.\n";
      CompareGradients(device);
      for (const Precision precision : kPrecisions) {
        const bool is_native = precision == Precision::kFloat32 || CpuHasBfloat16();
        for (int threads = 1; is_native && threads <= most_threads; threads *= 2)
          Time(Device::kCpu, precision, threads);
        if (report.has_gpu() && most_threads > 0) Time(Device::kCuda, precision, most_threads);
      }
    } catch (const std::exception& error) {
      output.Print(report, text);
      return absl::AbortedError(ReasonOf(error));
    }
    output.Print(report, text);
    if (std::ranges::all_of(report.gradients(), &proto::DeviceReport::Gradient::agrees))
      return absl::OkStatus();
    return absl::AbortedError("the device's gradients differ from the CPU's");
  }

  void CompareGradients(Device device) {
    for (const auto& [name, shapes] : SampleNetworks()) {
      for (const Precision precision : kPrecisions) {
        proto::DeviceReport::Gradient& gradient = *report.add_gradients();
        gradient.set_network(name);
        gradient.set_precision(NameOf(precision));
        gradient.set_error(GradientError(shapes, {device, precision}));
        gradient.set_agrees(gradient.error() <= MostGradientError(precision));
        absl::StrAppendFormat(&text, "%-12s %-9s gradient differs from the CPU's by %.1e%s\n", name,
                              NameOf(precision), gradient.error(),
                              gradient.agrees() ? "" : ", which is too much");
      }
    }
  }

  void Time(Device device, Precision precision, int threads) {
    proto::DeviceReport::Timing& timing = *report.add_timings();
    timing.set_device(NameOf(device));
    timing.set_precision(NameOf(precision));
    timing.set_threads(threads);
    timing.set_update_seconds(UpdateSeconds(device, precision, threads));
    absl::StrAppendFormat(&text, "%-12s %-9s update takes %.3f s, threads: %d\n", NameOf(device),
                          NameOf(precision), timing.update_seconds(), threads);
  }

  int most_threads = UsableCpuCount();
  proto::DeviceReport report;
  std::string text;
};

}  // namespace
}  // namespace landfall::ppo

int main(int argc, char** argv) {
  return landfall::program::RunService(
      landfall::program::MakeCommand<landfall::ppo::DeviceCheck>(
          "landfall-device-check",
          "Compares a GPU's gradients with the CPU's, and times a large update on both.",
          "landfall-device-check --threads 16"),
      argc, argv);
}

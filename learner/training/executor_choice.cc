#include "learner/training/executor_choice.h"

#include <exception>
#include <optional>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "learner/ppo/agreement.h"
#include "learner/training/recipe.h"

namespace landfall::learner {
namespace {

using ppo::Precision;

absl::StatusOr<bool> HasGpu() {
  try {
    return ppo::CudaIsAvailable();
  } catch (const std::exception& error) {
    return absl::InternalError(ppo::ReasonOf(error));
  }
}

// Returns nullopt while it is still open.
std::optional<Precision> SettledPrecision(const proto::Experiment& experiment,
                                          const proto::Checkpoint& checkpoint) {
  const std::string& name =
      checkpoint.precision().empty() ? experiment.ppo().precision() : checkpoint.precision();
  if (name == "auto" && checkpoint.totals().updates() == 0) return std::nullopt;
  return name == NameOf(Precision::kBfloat16) ? Precision::kBfloat16 : Precision::kFloat32;
}

absl::Status CheckGradients(const rollout::TaskSpec& task_spec, const ppo::Executor& gpu) {
  std::vector<ppo::Shapes> networks = {ShapesOf(task_spec)};
  if (task_spec.experiment().teacher().samples() > 0) networks.push_back(TeachersShapes(task_spec));
  try {
    for (const ppo::Shapes& shapes : networks) {
      const double error = ppo::GradientError(shapes, gpu);
      if (error <= ppo::MostGradientError(gpu.precision)) continue;
      return absl::InternalError(absl::StrFormat(
          "in %s, the GPU's gradient differs from the CPU's by %.3g%%; at most %g%% is allowed",
          NameOf(gpu.precision), 100 * error, 100 * ppo::MostGradientError(gpu.precision)));
    }
  } catch (const std::exception& error) {
    return absl::InternalError(
        absl::StrCat("a trial update on the GPU failed: ", ppo::ReasonOf(error)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckDevice(const proto::Experiment& experiment) {
  if (experiment.device() != "cuda") return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const bool has_gpu, HasGpu());
  if (has_gpu) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "device: is cuda, but the learner's LibTorch finds no CUDA device; use auto or cpu");
}

absl::StatusOr<ppo::Executor> ChooseExecutor(const rollout::TaskSpec& task_spec,
                                             const proto::Checkpoint& checkpoint,
                                             const ppo::ParallelFor& parallel_for,
                                             const std::string& log_prefix) {
  const proto::Experiment& experiment = task_spec.experiment();
  ABSL_RETURN_IF_ERROR(CheckDevice(experiment));
  const std::optional<Precision> settled = SettledPrecision(experiment, checkpoint);
  if (experiment.device() != "cpu" && HasGpu().value_or(false)) {
    ppo::Executor gpu{ppo::Device::kCuda, settled.value_or(Precision::kBfloat16), parallel_for};
    absl::Status agreement = CheckGradients(task_spec, gpu);
    // An older GPU has no bfloat16.
    if (!agreement.ok() && !settled) {
      gpu.precision = Precision::kFloat32;
      agreement = CheckGradients(task_spec, gpu);
    }
    if (agreement.ok()) return gpu;
    if (experiment.device() == "cuda") return agreement;
    LOG(WARNING) << log_prefix << agreement.message() << "; training on the CPU";
  }
  const Precision fastest = ppo::CpuHasBfloat16() ? Precision::kBfloat16 : Precision::kFloat32;
  LOG_IF(WARNING, settled == Precision::kBfloat16 && fastest != settled)
      << log_prefix << "the run's ppo.precision is bfloat16, which this CPU lacks; emulating it "
      << "gives the same weights, but is slower than float32";
  return ppo::Executor{ppo::Device::kCpu, settled.value_or(fastest), parallel_for};
}

}  // namespace landfall::learner

#include "transfer/view/correction_log.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "policy/controller/onboard.h"
#include "task/rollout/robot_sensors.h"

namespace landfall::transfer {
namespace {

// The names keep their extension, so that one pattern such as trial*.csv matches them all.
std::string FirstFreeName(const std::filesystem::path& path) {
  for (int number = 1;; ++number) {
    const std::filesystem::path name =
        path.parent_path() /
        absl::StrFormat("%s_%03d%s", path.stem().string(), number, path.extension().string());
    if (std::error_code unknown; !std::filesystem::exists(name, unknown)) return name;
  }
}

}  // namespace

CorrectionLog::CorrectionLog(std::string path, const task::Task& task)
    : path_(std::move(path)),
      controller_(task.actor.spec),
      inputs_(controller_.inputs),
      draft_(absl::StrFormat("%s.%d.part", path_, getpid())) {
  const auto add = [this](const policy::InputSpec& input) {
    if (input.size > 0 && std::ranges::count(inputs_, input.name, &policy::InputSpec::name) == 0)
      inputs_.push_back(input);
  };
  add(policy::EncoderInput(controller_.joint_count()));
  add(policy::JointVelocityInput(controller_.joint_count()));
  if (!task.world.robot.floats()) return;
  add(policy::OrientationInput());
  add(policy::GyroscopeInput());
}

CorrectionLog::~CorrectionLog() {
  if (const absl::StatusOr<bool> ended = EndEpisode(); !ended.ok())
    LOG(WARNING) << ended.status().message();
}

absl::Status CorrectionLog::StartEpisode(const std::string& weights_sha256) {
  std::string error;
  log_ = runtime::Log::Open(draft_,
                            runtime::LogTitle(controller_, /*limit_scale=*/1,
                                              weights_sha256.empty() ? "none" : weights_sha256),
                            runtime::LogColumns(controller_, inputs_), /*waits=*/true, error);
  steps_ = 0;
  has_corrections_ = false;
  return log_ != nullptr ? absl::OkStatus() : absl::InvalidArgumentError(error);
}

absl::Status CorrectionLog::Add(task::Environment& environment, std::span<const float> targets,
                                bool is_corrected, const std::string& weights_sha256) {
  if (log_ == nullptr) {
    ABSL_RETURN_IF_ERROR(StartEpisode(weights_sha256));
  }
  const std::span<float> row =
      log_->Begin(static_cast<double>(steps_++) * controller_.period_s, "running");
  auto next = std::ranges::copy(environment.inputs(), row.begin()).out;
  std::fill(next, row.end(), 0);
  for (const policy::InputSpec& input : std::span(inputs_).subspan(controller_.inputs.size())) {
    rollout::ReadSensor(environment, input.name, std::span(next, input.size));
    next += input.size;
  }
  // The inputs' ages stay 0.
  next += std::ssize(inputs_);
  for (size_t i = 0; i < targets.size(); ++i) {
    const policy::JointSpec& joint = controller_.joints[i];
    for (const float value : {targets[i], targets[i], joint.kp, joint.kd}) *next++ = value;
  }
  row.back() = is_corrected ? 1 : 0;
  log_->Commit();
  has_corrections_ = has_corrections_ || is_corrected;
  return absl::OkStatus();
}

absl::StatusOr<bool> CorrectionLog::EndEpisode() {
  if (log_ == nullptr) return false;
  const long lost_rows = std::exchange(log_, nullptr)->Finish();
  std::error_code failure;
  if (!has_corrections_) {
    std::filesystem::remove(draft_, failure);
    return false;
  }
  const std::string name = FirstFreeName(path_);
  std::filesystem::rename(draft_, name, failure);
  if (failure)
    return absl::DataLossError("the corrections stay in " + draft_ + ": " + failure.message());
  if (lost_rows == 0) return true;
  return absl::DataLossError("the log " + name + " could not be written whole");
}

}  // namespace landfall::transfer

#include "transfer/view/correction_log.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_format.h"
#include "common/base/text.h"
#include "policy/controller/onboard.h"
#include "runtime/log.h"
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

CorrectionLog::CorrectionLog(std::string path, const task::Task& task, size_t most_values)
    : path_(std::move(path)),
      controller_(task.actor.spec),
      inputs_(controller_.inputs),
      most_values_(most_values) {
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

void CorrectionLog::Add(task::Environment& environment, std::span<const float> targets,
                        bool is_corrected) {
  if (rows_.size() >= most_values_) {
    DropStep(is_corrected);
    return;
  }
  ++kept_steps_;
  rows_.insert(rows_.end(), environment.inputs().begin(), environment.inputs().end());
  for (const policy::InputSpec& input : std::span(inputs_).subspan(controller_.inputs.size())) {
    rows_.resize(rows_.size() + input.size);
    rollout::ReadSensor(environment, input.name, std::span(rows_).last(input.size));
  }
  // The inputs' ages.
  rows_.resize(rows_.size() + inputs_.size());
  for (size_t i = 0; i < targets.size(); ++i)
    rows_.insert(rows_.end(),
                 {targets[i], targets[i], controller_.joints[i].kp, controller_.joints[i].kd});
  rows_.push_back(is_corrected ? 1 : 0);
  has_corrections_ = has_corrections_ || is_corrected;
}

void CorrectionLog::DropStep(bool is_corrected) {
  const std::optional<bool> before = std::exchange(dropped_correction_, is_corrected);
  if (before.has_value() && (*before || !is_corrected)) return;
  LOG(WARNING) << absl::StrFormat(
      "%s: this episode reached the limit of %s values after %.1f s, so its later steps and "
      "corrections are not saved; press R to start the next episode",
      path_, WithCommas(static_cast<int64_t>(most_values_)), kept_steps_ * controller_.period_s);
}

absl::StatusOr<bool> CorrectionLog::EndEpisode(const std::string& weights_sha256) {
  kept_steps_ = 0;
  dropped_correction_.reset();
  const std::vector<float> rows = std::exchange(rows_, {});
  if (!std::exchange(has_corrections_, false)) return false;
  const std::vector<std::string> columns = runtime::LogColumns(controller_, inputs_);
  const std::string name = FirstFreeName(path_);
  std::string error;
  const std::unique_ptr<runtime::Log> log =
      runtime::Log::Open(name,
                         runtime::LogTitle(controller_, /*limit_scale=*/1,
                                           weights_sha256.empty() ? "none" : weights_sha256),
                         columns, /*waits=*/true, error);
  if (log == nullptr) return absl::InvalidArgumentError(error);
  for (size_t step = 0; step < rows.size() / columns.size(); ++step) {
    std::copy_n(&rows[step * columns.size()], columns.size(),
                log->Begin(static_cast<double>(step) * controller_.period_s, "running").begin());
    log->Commit();
  }
  if (log->Finish() == 0) return true;
  return absl::DataLossError("the log " + name + " could not be written whole");
}

}  // namespace landfall::transfer

#include "transfer/identify/objects.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/text.h"

namespace landfall::transfer {
namespace {

// No arm reaches an object that is farther from the world's origin, in m.
constexpr double kFarthestObject = 20;
constexpr double kMostObjectErrorShare = 0.25;

// The length of each object's error in position, beyond the tracker's noise.
std::vector<double> ObjectErrors(const Evidence& evidence, const Predictions& predicted) {
  const std::vector<Residual> axes =
      ResidualsOf(evidence, predicted, Channel::Kind::kObjectPosition);
  std::vector<double> errors(axes.size() / 3);
  for (size_t i = 0; i < errors.size(); ++i)
    errors[i] = std::hypot(axes[3 * i].error, axes[3 * i + 1].error, axes[3 * i + 2].error);
  return errors;
}

}  // namespace

absl::Status CheckTracks(const ReplayModel& replay_model, const Recording& log) {
  for (const proto::TrackedObject& object : replay_model.objects) {
    const Series& poses = log.Get(object.pose());
    const std::string columns = absl::StrCat(Quoted(object.pose() + ".0"), " to '.6'");
    if (poses.empty() || poses.width != 7 || std::ranges::any_of(poses.Row(0), isnanf))
      return absl::InvalidArgumentError(
          absl::StrCat(log.name, ": there are no columns ", columns, " with the pose of ",
                       Quoted(object.name()), "; see rig.objects, and landfall-drive's --record"));
    const std::span<const float> first = poses.Row(0);
    const double length =
        std::hypot(std::hypot(first[3], first[4]), std::hypot(first[5], first[6]));
    if (std::hypot(first[0], first[1], first[2]) > kFarthestObject || std::abs(length - 1) > 0.2)
      return absl::InvalidArgumentError(absl::StrFormat(
          "%s: the columns %s start with the position %g, %g, %g and a quaternion of length %.3g; "
          "they must be x y z in m, and then w x y z; for another unit, set rig.columns.scale",
          log.name, columns, first[0], first[1], first[2], length));
    // A quaternion with w last turns an upright object over.
    if (std::hypot(first[4], first[5]) > 0.9 * length)
      return absl::InvalidArgumentError(
          absl::StrCat(log.name, ": the columns ", columns, " start with ", Quoted(object.name()),
                       " upside down; the quaternion must be w x y z, and not x y z w"));
  }
  return absl::OkStatus();
}

void ValidateObjects(const ReplayModel& replay_model, const Evidence& evidence,
                     const Predictions& before, const Predictions& after,
                     proto::Validation& validation) {
  const std::vector<double> first = ObjectErrors(evidence, before);
  const std::vector<double> last = ObjectErrors(evidence, after);
  for (int i = 0; i < replay_model.objects.size(); ++i) {
    proto::Validation::Joint& row = *validation.add_objects();
    row.set_name(replay_model.objects[i].name());
    row.set_rmse_before(first[i]);
    row.set_rmse_after(last[i]);
  }
}

std::optional<Failure> FailureOfObjects(const ReplayModel& replay_model, const Evidence& evidence,
                                        const Predictions& predicted) {
  // Predicting that each window stays as it starts gives the motion as its error.
  Predictions still;
  for (const Window& window : evidence.windows) {
    std::vector<double>& values = still.emplace_back(window.measured);
    for (size_t at = 0; at < values.size(); ++at)
      values[at] = values[at % evidence.channels.size()];
  }
  const std::vector<double> errors = ObjectErrors(evidence, predicted);
  const std::vector<double> motions = ObjectErrors(evidence, still);
  for (int i = 0; i < replay_model.objects.size(); ++i) {
    if (errors[i] <= kMostObjectErrorShare * std::ranges::max(motions)) continue;
    return Failure{
        absl::StrFormat("the fit fails for %s, with an error of %.3g m where it moves by %.3g m",
                        Quoted(replay_model.objects[i].name()), errors[i], motions[i]),
        {"the tracker's frame is not the model's world frame, or its point is not the object's "
         "centre",
         "the object's size_m or mesh, or the pushing link's shape, is wrong",
         "rig.objects.N.latency_ms is wrong"}};
  }
  return std::nullopt;
}

}  // namespace landfall::transfer

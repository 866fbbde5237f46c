#include "runtime/drive/trajectory.h"

#include <algorithm>
#include <cmath>

#include "common/csv/cell.h"
#include "common/csv/reader.h"
#include "runtime/drive/comment_row.h"
#include "runtime/drive/error.h"

namespace landfall::drive {
namespace {

using csv::SameLetters;
using csv::Shown;

constexpr size_t kMaxTargets = 100'000'000;
constexpr int kTimeColumn = -1;

int ColumnOf(std::string_view name, std::span<const LandfallJoint> joints,
             const csv::Reader& reader) {
  if (SameLetters(name, "time_s")) return kTimeColumn;
  // The optional prefix "target." is for a joint that is called time_s, or whose name a spreadsheet
  // would take for a formula.
  for (const bool is_exact : {true, false}) {
    for (const std::string prefix : {"", "target."}) {
      const auto found = std::ranges::find_if(joints, [&](const LandfallJoint& joint) {
        const std::string own = csv::AsRead(prefix + joint.name);
        return is_exact ? name == own : SameLetters(name, own);
      });
      if (found != joints.end()) return static_cast<int>(found - joints.begin());
    }
  }
  std::string names;
  for (const LandfallJoint& joint : joints)
    names.append(names.empty() ? "" : ", ").append(joint.name);
  reader.Fail("the column " + Shown(name) + " is neither time_s nor one of the joints: " + names);
}

// Returns, for each column, the index of its joint or kTimeColumn.
std::vector<int> ReadHeader(const std::string& path, std::span<const LandfallJoint> joints,
                            csv::Reader& reader) {
  const auto has_time = [](csv::Reader::Cells names) {
    return std::ranges::any_of(names,
                               [](std::string_view name) { return SameLetters(name, "time_s"); });
  };
  if (!reader.FindHeader(has_time))
    throw BadInput(path +
                   " is neither an export nor a trajectory; a trajectory is a CSV file with a "
                   "header such as time_s," +
                   joints[0].name);
  std::vector<int> columns;
  for (const std::string& name : reader.header()) {
    const int column = ColumnOf(name, joints, reader);
    if (std::ranges::count(columns, column) > 0)
      reader.Fail("the column " + Shown(name) + " appears twice");
    columns.push_back(column);
  }
  return columns;
}

bool HasRange(const LandfallJoint& joint) {
  return joint.mode == LANDFALL_MODE_POSITION || joint.mode == LANDFALL_MODE_ACTUATOR;
}

float ReadTarget(const LandfallJoint& joint, size_t column, csv::Reader& reader) {
  const auto target = static_cast<float>(reader.Number(column));
  if (HasRange(joint) && (target < joint.lower_limit || target > joint.upper_limit))
    reader.Fail(joint.name + (" is " + Shown(reader.Text(column))) + ", outside its range of " +
                std::to_string(joint.lower_limit) + " to " + std::to_string(joint.upper_limit) +
                " (rad or m)");
  return target;
}

// Refuses a trajectory that is too fast. Slowing only the fast joints would change the path, which
// might then hit something.
void CheckSpeeds(std::span<const LandfallJoint> joints, std::span<const float> two_rows,
                 double step_s, float limit_scale, const csv::Reader& reader) {
  for (size_t i = 0; i < joints.size(); ++i) {
    const double speed = std::abs(two_rows[joints.size() + i] - two_rows[i]) / step_s;
    const double share = speed / (limit_scale * joints[i].speed_limit);
    if (joints[i].mode == LANDFALL_MODE_POSITION && share > 1.02)
      reader.Fail(joints[i].name + (" moves at " + std::to_string(std::lround(100 * share))) +
                  "% of its speed limit; allow more time between this row and the one before");
  }
}

}  // namespace

bool IsExport(const std::filesystem::path& source) {
  std::error_code missing;
  return std::filesystem::is_directory(source, missing) || source.extension() == ".landfall";
}

Trajectory::Trajectory(const std::string& path, std::span<const LandfallJoint> joints,
                       float limit_scale) try
    : path_(path) {
  csv::Reader reader(path);
  const std::vector<int> columns = ReadHeader(path, joints, reader);
  const auto guessed = CommentRow(path, reader, "limits_are_guessed", 1);
  has_guessed_limits_ = guessed && guessed->front() != 0;
  while (reader.NextRow()) {
    if (targets_.size() + joints.size() > kMaxTargets)
      reader.Fail(
          "the trajectory has more than 100,000,000 targets (rows times joints); shorten or split "
          "it");
    for (const LandfallJoint& joint : joints)
      targets_.push_back(HasRange(joint) ? joint.default_position : 0);
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i] != kTimeColumn) {
        targets_[targets_.size() - joints.size() + columns[i]] =
            ReadTarget(joints[columns[i]], i, reader);
        continue;
      }
      const double time_s = reader.Number(i);
      if (!times_.empty() && time_s <= times_.back())
        reader.Fail("time_s is " + Shown(reader.Text(i)) + ", and must rise from row to row");
      times_.push_back(time_s);
    }
    if (times_.size() > 1)
      CheckSpeeds(joints, std::span(targets_).last(2 * joints.size()),
                  times_.back() - times_[times_.size() - 2], limit_scale, reader);
  }
  if (reader.cut_line())
    reader.Fail("the last row is cut short; give it all " + std::to_string(columns.size()) +
                " values, or remove it");
  if (times_.empty()) throw BadInput(path + " has no row after its header");
} catch (const csv::Error& error) {
  throw BadInput(error.what());
}

void Trajectory::CheckLimitsAreKnown(std::span<const LandfallJoint> joints) const {
  if (has_guessed_limits_)
    throw BadInput(path_ +
                   " was planned with guessed limits; state the motors' real limits in the "
                   "rig, and run `landfall excite` again");
  for (const LandfallJoint& joint : joints) {
    if (joint.mode == LANDFALL_MODE_ACTUATOR ||
        (std::isfinite(joint.torque_limit) && std::isfinite(joint.speed_limit)))
      continue;
    throw BadInput(path_ + " cannot be played, since the driver has no torque or speed limit for " +
                   joint.name +
                   "; state the motors' real limits in the driver, or in the rig for "
                   "`landfall excite`");
  }
}

void Trajectory::At(double time_s, std::span<float> targets) const {
  const double time = times_.front() + std::max(0.0, time_s);
  const size_t row = std::ranges::upper_bound(times_, time) - times_.begin() - 1;
  const size_t next = std::min(row + 1, times_.size() - 1);
  const auto share =
      next == row ? 0 : static_cast<float>((time - times_[row]) / (times_[next] - times_[row]));
  for (size_t i = 0; i < targets.size(); ++i)
    targets[i] =
        std::lerp(targets_[row * targets.size() + i], targets_[next * targets.size() + i], share);
}

}  // namespace landfall::drive

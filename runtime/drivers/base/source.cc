#include "runtime/drivers/base/source.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <memory>
#include <utility>

#include "common/csv/reader.h"
#include "runtime/drive/comment_row.h"
#include "runtime/drive/error.h"
#include "runtime/drive/stick.h"
#include "runtime/drive/trajectory.h"

namespace landfall::drivers {
namespace {

using drive::BadInput;

constexpr std::array<std::pair<const char*, float LandfallJoint::*>, 9> kJointRows = {
    {{"kp", &LandfallJoint::kp},
     {"kd", &LandfallJoint::kd},
     {"lower_limit", &LandfallJoint::lower_limit},
     {"upper_limit", &LandfallJoint::upper_limit},
     {"speed_limit", &LandfallJoint::speed_limit},
     {"torque_limit", &LandfallJoint::torque_limit},
     {"lookahead_s", &LandfallJoint::lookahead_s},
     {"acceleration_limit", &LandfallJoint::acceleration_limit},
     {"jerk_limit", &LandfallJoint::jerk_limit}}};

std::vector<double> RequiredRow(const std::string& path, const csv::Reader& reader,
                                const std::string& name, size_t count) {
  if (auto numbers = drive::CommentRow(path, reader, name, count)) return *std::move(numbers);
  throw BadInput(path + " does not state its robot's " + name +
                 "; give --option like=PATH, with an export for this robot or a trajectory that "
                 "`landfall excite` wrote for it");
}

}  // namespace

Source::Source(const std::string& path) {
  if (drive::IsExport(path)) {
    ReadExport(path);
  } else {
    ReadTrajectory(path);
  }
  for (const LandfallJoint& joint : joints) {
    if (joint.mode == LANDFALL_MODE_ACTUATOR)
      throw BadInput(path + " has the actuator " + joint.name +
                     ", and this driver has only joints");
  }
}

int Source::Find(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  return found == names_.end() ? -1 : static_cast<int>(found - names_.begin());
}

bool Source::takes_velocity() const {
  return command.size() == 3 && std::ranges::all_of(command, &LandfallCommandValue::is_velocity);
}

LandfallJoint& Source::AddJoint(const LandfallJoint& joint, std::string name) {
  joints.emplace_back(joint).name = names_.emplace_back(std::move(name)).c_str();
  return joints.back();
}

void Source::ReadExport(const std::string& path) {
  LandfallOptions options = LANDFALL_DEFAULT_OPTIONS;
  options.dry_run = 1;
  std::array<char, 2048> error{};
  const std::unique_ptr<LandfallRuntime, decltype(&landfall_close)> runtime(
      landfall_open(path.c_str(), &options, error.data(), error.size()), landfall_close);
  if (runtime == nullptr) throw BadInput(error.data());
  period_s = landfall_control_period_s(runtime.get());
  floats = landfall_floating_base(runtime.get()) != 0;
  for (int i = 0; const LandfallJoint* joint = landfall_joint(runtime.get(), i); ++i)
    AddJoint(*joint, joint->name);
  command = drive::CommandValuesOf(runtime.get());
  export_folder = std::filesystem::is_directory(path)
                      ? std::filesystem::path(path)
                      : std::filesystem::absolute(path).parent_path();
}

void Source::ReadTrajectory(const std::string& path) try {
  csv::Reader reader(path);
  const auto starts_with_time = [](csv::Reader::Cells cells) {
    return cells.size() > 1 && csv::SameLetters(cells[0], "time_s");
  };
  if (!reader.FindHeader(starts_with_time) || !reader.NextRow())
    throw BadInput(path + " is neither an export nor a trajectory whose first column is time_s");
  const size_t count = reader.header().size() - 1;
  period_s = RequiredRow(path, reader, "period_s", 1)[0];
  floats = RequiredRow(path, reader, "floating_base", 1)[0] != 0;
  const std::vector<double> modes = RequiredRow(path, reader, "mode", count);
  const std::vector<double> compensated = RequiredRow(path, reader, "gravity_compensation", count);
  for (size_t i = 0; i < count; ++i) {
    std::string_view name = reader.header()[i + 1];
    if (name.starts_with("target.")) name.remove_prefix(name.find('.') + 1);
    AddJoint({.mode = static_cast<LandfallMode>(std::clamp(modes[i], 0.0, 3.0)),
              .default_position = static_cast<float>(reader.Number(i + 1)),
              .gravity_compensation = compensated[i] != 0 ? 1 : 0},
             std::string(name));
  }
  for (const auto& [name, field] : kJointRows) {
    const std::vector<double> numbers = RequiredRow(path, reader, name, count);
    for (size_t i = 0; i < count; ++i) joints[i].*field = static_cast<float>(numbers[i]);
  }
  has_guessed_limits = RequiredRow(path, reader, "limits_are_guessed", 1)[0] != 0;
} catch (const csv::Error& error) {
  throw BadInput(error.what());
}

}  // namespace landfall::drivers

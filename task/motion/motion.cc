#include "task/motion/motion.h"

#include <cmath>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/median.h"
#include "common/base/text.h"
#include "sim/model/geometry.h"
#include "sim/model/handles.h"

namespace landfall::task {
namespace {

// The time of each row, in s from the first.
absl::StatusOr<std::vector<double>> TimesOf(const proto::Motion& wanted, const TableFile& file,
                                            const Table& table, int time_column) {
  if (table.rows() < 2) return file.Error(file.name + " has one row, and a clip needs two or more");
  const size_t column = std::ranges::find(table.columns, time_column) - table.columns.begin();
  const bool has_times = column < table.columns.size();
  if (!has_times && !table.rate_hz && !wanted.has_rate_hz()) {
    return config::KeyPath{"motion", "rate_hz"}.Error(absl::StrCat(
        "is missing, and ", file.name, " has neither a column time_s nor an array fps"));
  }
  std::vector<double> times(table.rows());
  for (size_t row = 1; row < times.size(); ++row) {
    times[row] = has_times ? table.values[column][row] - table.values[column][0]
                           : static_cast<double>(row) / table.rate_hz.value_or(wanted.rate_hz());
    if (times[row] <= times[row - 1])
      return file.Error(table.Where(row) + ": time_s does not rise from the previous row");
  }
  if (times.back() > kLongestMotionS) {
    return file.Error(absl::StrCat(file.name, " lasts ", times.back(), " s, and the limit is ",
                                   kLongestMotionS, " s; times must be in seconds"));
  }
  const double rate_hz = static_cast<double>(times.size() - 1) / times.back();
  if (!wanted.has_rate_hz() || std::abs(rate_hz / wanted.rate_hz() - 1) < 0.01) return times;
  return config::KeyPath{"motion", "rate_hz"}.Error(
      absl::StrCat("is ", wanted.rate_hz(), ", but ", file.name, " says that it has ", rate_hz,
                   " rows per second; remove the key"));
}

absl::Status CheckComplete(const TableFile& file, const Table& table, const PoseColumns& known,
                           const sim::Robot& robot) {
  std::vector<int> needed(robot.position_indices.begin(),
                          robot.position_indices.begin() + robot.driven_joint_count());
  if (robot.floats()) needed.push_back(robot.base_position_index);
  for (const int column : needed) {
    if (std::ranges::count(table.columns, column) > 0) continue;
    return file.Error(absl::StrCat(file.name, " has no column ", Quoted(known.NameOf(column)),
                                   "; a clip needs every driven joint, and a floating base"));
  }
  return absl::OkStatus();
}

// Interpolates linearly, and along the shortest arc between two orientations.
Rows Resample(const mjModel& model, const Rows& poses, std::span<const double> times,
              double period_s, int steps) {
  Rows resampled;
  std::vector<double> change(model.nv);
  size_t row = 0;
  for (int step = 0; step <= steps; ++step) {
    const double time_s = std::min(step * period_s, times.back());
    while (row + 2 < times.size() && times[row + 1] <= time_s) ++row;
    mj_differentiatePos(&model, change.data(), times[row + 1] - times[row], poses[row].data(),
                        poses[row + 1].data());
    mj_integratePos(&model, resampled.Add(poses[row]).data(), change.data(), time_s - times[row]);
  }
  return resampled;
}

// Moves and turns all free bodies together, so that the base starts as it does in the model.
void Centre(const mjModel& model, const sim::Robot& robot, Rows& poses) {
  const double* home = &robot.default_qpos[robot.base_position_index];
  const std::span<const double> base = poses[0].subspan(robot.base_position_index);
  const sim::Vector3 origin = {base[0], base[1], 0};
  const std::array turn =
      HeadingChange(base.subspan<3, 4>(), std::span<const double, 4>(home + 3, 4));
  for (int joint = 0; joint < model.njnt; ++joint) {
    if (model.jnt_type[joint] != mjJNT_FREE) continue;
    for (size_t at = model.jnt_qposadr[joint]; at < poses.values.size(); at += poses.width) {
      double* pose = &poses.values[at];
      // An object that the clip does not move stays where the scene puts it.
      if (model.jnt_qposadr[joint] != robot.base_position_index &&
          mju_dist3(pose, &robot.default_qpos[model.jnt_qposadr[joint]]) == 0)
        continue;
      mju_subFrom3(pose, origin.data());
      mju_rotVecQuat(pose, pose, turn.data());
      mju_addTo(pose, home, 2);
      mju_mulQuat(pose + 3, turn.data(), pose + 3);
    }
  }
}

// A walker spends most of a clip on the ground. If it does not, the clip's units, axes or
// quaternions are not what the experiment says.
absl::Status CheckGrounded(const TableFile& file, const mjModel& model, const sim::Robot& robot,
                           const Rows& poses) {
  const sim::DataPtr data(mj_makeData(&model));
  const std::vector<int> shapes = sim::ShapesBelow(model, robot.base_body);
  const auto lowest_in = [&](std::span<const double> qpos) {
    std::ranges::copy(qpos, data->qpos);
    mj_kinematics(&model, data.get());
    return sim::LowestPoint(model, *data, shapes);
  };
  const double legs_m =
      robot.default_qpos[robot.base_position_index + 2] - lowest_in(robot.default_qpos);
  std::vector<double> heights;
  for (size_t row = 0; row < poses.size(); row += 1 + poses.size() / 200)
    heights.push_back(lowest_in(poses[row]));
  const double usual_m = MedianOf(heights);
  if (std::abs(usual_m) < 0.2 * legs_m) return absl::OkStatus();
  return file.Error(absl::StrFormat(
      "%s mostly has the robot's lowest point %.2f m %s the ground; check that positions are in "
      "metres with z up, and the order of the quaternion's values",
      file.name, std::abs(usual_m), usual_m > 0 ? "above" : "below"));
}

}  // namespace

std::array<double, 4> HeadingChange(std::span<const double, 4> from,
                                    std::span<const double, 4> to) {
  std::array<double, 4> turn{};
  mju_negQuat(turn.data(), from.data());
  mju_mulQuat(turn.data(), to.data(), turn.data());
  turn[1] = turn[2] = 0;
  mju_normalize4(turn.data());
  return turn;
}

std::vector<sim::FrameReading> Motion::Follow(const mjModel& model,
                                              std::span<const sim::Frame> frames) const {
  const sim::DataPtr data(mj_makeData(&model));
  std::vector<sim::FrameReading> readings;
  for (size_t row = 0; row < positions.size(); ++row) {
    std::ranges::copy(positions[row], data->qpos);
    std::ranges::copy(velocities[row], data->qvel);
    mj_kinematics(&model, data.get());
    mj_comPos(&model, data.get());
    mj_comVel(&model, data.get());
    for (const sim::Frame& frame : frames) {
      sim::FrameReading& reading = readings.emplace_back(frame.PoseIn(*data));
      std::array<double, 6> twist{};
      mj_objectVelocity(&model, data.get(), frame.type, frame.id, twist.data(), /*flg_local=*/0);
      mju_copy3(reading.angular_velocity.data(), twist.data());
      mju_copy3(reading.linear_velocity.data(), &twist[3]);
    }
  }
  return readings;
}

policy::MotionSpec Motion::ForController(const mjModel& model, const sim::Robot& robot) const {
  policy::MotionSpec spec{.width = 2 * robot.joint_count() + policy::MotionSpec::kBaseValues};
  // A policy is checked against its experiment bit for bit, and the last bits of a sine differ
  // between machines. Rounding hides that.
  const auto add = [&spec](double value) {
    spec.rows.push_back(static_cast<float>(std::round(value * 8192) / 8192));
  };
  const std::vector<sim::FrameReading> bases = Follow(model, {{{mjOBJ_XBODY, robot.base_body}}});
  for (size_t row = 0; row < positions.size(); ++row) {
    for (const int index : robot.position_indices) add(positions[row][index]);
    for (const int index : robot.velocity_indices) add(velocities[row][index]);
    const sim::FrameReading& base = bases[row];
    std::array<double, 4> to_base{};
    mju_negQuat(to_base.data(), base.quaternion.data());
    for (sim::Vector3 vector :
         {sim::Vector3{0, 0, -1}, base.linear_velocity, base.angular_velocity}) {
      mju_rotVecQuat(vector.data(), vector.data(), to_base.data());
      std::ranges::for_each(vector, add);
    }
    add(base.position[2]);
  }
  return spec;
}

absl::StatusOr<Motion> ReadMotion(const proto::Bundle& bundle, const mjModel& model,
                                  const sim::Robot& robot, double period_s) {
  const proto::Motion& wanted = bundle.experiment().motion();
  const PoseColumns known(model, robot);
  ABSL_ASSIGN_OR_RETURN(const TableFile file, BundledTable(bundle, "motion", wanted.file(),
                                                           wanted.columns(), wanted.arrays()));
  ABSL_ASSIGN_OR_RETURN(const Table table, ReadTable(file, known));
  ABSL_RETURN_IF_ERROR(CheckComplete(file, table, known, robot));
  ABSL_ASSIGN_OR_RETURN(const std::vector<double> times,
                        TimesOf(wanted, file, table, known.time()));
  ABSL_ASSIGN_OR_RETURN(const Rows poses, PosesOf(file, table, known, model, robot));
  if (robot.floats() && !robot.feet.empty()) {
    ABSL_RETURN_IF_ERROR(CheckGrounded(file, model, robot, poses));
  }
  const int steps = std::max(1, static_cast<int>(std::lround(times.back() / period_s)));
  ABSL_RETURN_IF_ERROR(CheckTableSize(file, steps, model.nq + model.nv));

  Motion motion{.positions = Resample(model, poses, times, period_s, steps)};
  if (robot.floats()) Centre(model, robot, motion.positions);
  const std::vector<double> at_rest(model.nv);
  for (int step = 0; step <= steps; ++step) {
    const int before = std::max(0, step - 1);
    const int after = std::min(steps, step + 1);
    mj_differentiatePos(&model, motion.velocities.Add(at_rest).data(), (after - before) * period_s,
                        motion.positions[before].data(), motion.positions[after].data());
  }
  const std::span<const double> last = motion.positions[steps];
  motion.positions.Add(std::vector(last.begin(), last.end()));
  motion.velocities.Add(at_rest);
  return motion;
}

}  // namespace landfall::task

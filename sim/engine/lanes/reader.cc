#include "sim/engine/lanes/reader.h"

#include <algorithm>
#include <limits>

#include "sim/sensing/base_readings.h"

namespace landfall::sim::lanes {
namespace {

Vector3 IntoFrame(const FrameReading& frame, const Vector3& in_world) {
  std::array<double, 4> back{};
  mju_negQuat(back.data(), frame.quaternion.data());
  Vector3 local{};
  mju_rotVecQuat(local.data(), in_world.data(), back.data());
  return local;
}

}  // namespace

Reader::Reader(const Plan& plan, const Transfer& transfer, mjModel& model, mjData& data,
               const Ground& ground)
    : plan_(plan),
      layout_(plan.layout),
      robot_(plan.world.robot),
      transfer_(transfer),
      model_(model),
      data_(data),
      ground_(ground),
      has_own_ground_(plan.moves_scenery || plan.world.casts_rays ||
                      plan.world.patch.EndOf(&mjModel::hfield_size)),
      touch_frames_(plan.world.requests.touch().Frames()),
      touch_data_(touch_frames_.empty() ? nullptr : mj_makeData(&model)),
      contacts_(touch_frames_.empty() ? 0 : plan.MostContacts()),
      wrenches_(contacts_.size()) {}

void Reader::ReadJoints(const Seat& seat, Lane& lane) const {
  Readings& readings = lane.readings;
  for (int i = 0; i < robot_.joint_count(); ++i) {
    const int dof = robot_.velocity_indices[i];
    readings.encoder_position[i] = readings.joint_position[i] =
        seat.first_positions[robot_.position_indices[i]] + seat.column[layout_.moved + dof];
    readings.joint_velocity[i] = seat.column[layout_.velocity + dof];
  }
  for (const auto& [joint, index] : robot_.play)
    readings.joint_position[joint] += transfer_.Position(seat, index);
}

void Reader::ReadStep(const Seat& seat, int substep, Lane& lane) {
  ReadJoints(seat, lane);
  for (const int i : robot_.lifting_joints)
    lane.gravity_torques[i] = seat.column[layout_.gravity_torques + robot_.velocity_indices[i]];
  if (!touch_frames_.empty()) ReadTouch(seat, substep, lane.readings);
}

void Reader::ReadBodies(const Seat& seat, bool everything, Lane& lane) {
  seat.block->ReadFrames(everything && !plan_.world.requests.frames().empty());
  SelectGround(seat);
  ReadContacts(seat, lane);
  ReadBase(seat, lane.readings);
  if (!everything) return;
  ReadFeet(seat, lane.readings);
  ReadRequests(seat, lane.readings);
}

FrameReading Reader::FrameAt(const Seat& seat, Frame frame, ptrdiff_t row) const {
  FrameReading reading;
  seat.column.Get(row, reading.position);
  seat.column.Get(row + 3, reading.quaternion);
  seat.column.Get(row + 7, reading.linear_velocity);
  seat.column.Get(row + 10, reading.angular_velocity);
  const Vector3& origin = seat.origins[plan_.TreeOf(frame.Body(plan_.model))];
  for (int k = 0; k < 3; ++k) reading.position[k] += origin[k];
  return reading;
}

FrameReading Reader::LaggingFrame(const Seat& seat, Frame frame) const {
  const ptrdiff_t index =
      std::ranges::find(plan_.lagging_frames, frame) - plan_.lagging_frames.begin();
  return FrameAt(seat, frame, layout_.lagging_frames + TableLayout::kFrameRows * index);
}

void Reader::SelectGround(const Seat& seat) {
  if (!has_own_ground_) return;
  plan_.world.patch.Load(seat.patch, model_);
  for (size_t i = 0; i < seat.geom_places.size(); ++i)
    mju_copy3(&data_.geom_xpos[ptrdiff_t{3} * plan_.fixed_geoms[i]], seat.geom_places[i].data());
}

void Reader::ReadTouch(const Seat& seat, int substep, Readings& readings) {
  seat.block->ReadFrames(/*current=*/false);
  SelectGround(seat);
  for (const Frame& frame : touch_frames_) frame.SetPose(LaggingFrame(seat, frame), *touch_data_);
  const size_t count = seat.block->ListContacts(seat.place, seat.origins, contacts_, wrenches_);
  const double share = 1.0 / (substep + 1);
  for (double& force : readings.touch) force *= 1 - share;
  plan_.world.requests.touch().Accumulate(
      {model_, *touch_data_, std::span(contacts_).first(count), wrenches_}, share, readings.touch);
}

void Reader::ReadContacts(const Seat& seat, Lane& lane) const {
  Readings& readings = lane.readings;
  const Block::Touches& touches = seat.block->touches();
  for (const int geom : touches.geoms)
    readings.touching[geom] = (touches.touching[geom] & seat.bit) != 0 ? 1 : 0;
  readings.collided = (touches.collided & seat.bit) != 0;
  seat.column.Get(layout_.contact_forces, readings.contact_forces_n);
  const int row = layout_.contact_peaks;
  if (lane.audits_contacts)
    readings.contact_peaks = {seat.column[row], seat.column[row + 1], seat.column[row + 2]};
}

void Reader::ReadBase(const Seat& seat, Readings& readings) const {
  if (robot_.floats()) {
    std::array<double, 7> pose{};
    std::array<double, 6> velocity{};
    for (int k = 0; k < 7; ++k) pose[k] = transfer_.Position(seat, robot_.base_position_index + k);
    seat.column.Get(layout_.velocity + robot_.base_velocity_index, velocity);
    ReadFreeBase(pose.data(), velocity.data(), ground_, readings);
  } else {
    const FrameReading base = LaggingFrame(seat, {mjOBJ_XBODY, robot_.base_body});
    ReadBasePose(base.position.data(), base.quaternion.data(), ground_, readings);
    readings.base_linear_velocity = IntoFrame(base, base.linear_velocity);
    readings.base_angular_velocity = IntoFrame(base, base.angular_velocity);
  }
  if (!robot_.imu.is_jointed) {
    ReadImuOnBase(robot_.imu, readings);
    return;
  }
  const FrameReading imu = LaggingFrame(seat, robot_.imu.frame);
  readings.imu_quaternion = imu.quaternion;
  readings.imu_angular_velocity = IntoFrame(imu, imu.angular_velocity);
}

void Reader::ReadFeet(const Seat& seat, Readings& readings) const {
  const Column column = seat.column;
  int row = layout_.feet;
  for (size_t i = 0; i < readings.feet.size(); ++i) {
    double& height_m = readings.feet[i].height_m = std::numeric_limits<double>::infinity();
    for (const int geom : robot_.feet[i].geoms) {
      const auto [x, y, z] = seat.origins[plan_.TreeOf(plan_.model.geom_bodyid[geom])];
      const double ground_m =
          ground_.HeightUnder({x + column[row], y + column[row + 1], z + column[row + 2]});
      height_m = std::min(height_m, z + column[row + 3] - ground_m);
      row += TableLayout::kFootRows;
    }
  }
}

void Reader::ReadRequests(const Seat& seat, Readings& readings) const {
  const ReadingRequests& requests = plan_.world.requests;
  for (int i = 0; i < std::ssize(readings.frames); ++i)
    readings.frames[i] =
        FrameAt(seat, requests.frames()[i], layout_.current_frames + TableLayout::kFrameRows * i);
  for (size_t i = 0; i < readings.engine_values.size(); ++i) {
    const auto [array, index] = requests.engine_values()[i];
    double& value = readings.engine_values[i];
    if (array == &mjData::qpos) value = transfer_.Position(seat, index);
    if (array == &mjData::qvel) value = seat.column[layout_.velocity + index];
    if (array == &mjData::xpos)
      value = LaggingFrame(seat, {mjOBJ_XBODY, index / 3}).position[index % 3];
  }
  requests.ReadGround(ground_, readings);
}

}  // namespace landfall::sim::lanes

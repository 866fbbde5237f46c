#include "sim/sensing/reading_requests.h"

#include <algorithm>
#include <cmath>

namespace landfall::sim {
namespace {

template <typename T>
size_t FindOrAdd(T item, std::vector<T>& items) {
  const size_t index = std::ranges::find(items, item) - items.begin();
  if (index == items.size()) items.push_back(std::move(item));
  return index;
}

}  // namespace

size_t ReadingRequests::AddFrame(Frame frame) { return FindOrAdd(frame, frames_); }

size_t ReadingRequests::AddContact(std::span<const int> first, std::span<const int> second,
                                   const mjModel& model) {
  Contact contact{std::vector<bool>(model.ngeom), std::vector<bool>(model.ngeom)};
  for (const int geom : first) contact.first[geom] = true;
  for (const int geom : second) contact.second[geom] = true;
  return FindOrAdd(std::move(contact), contacts_);
}

size_t ReadingRequests::AddEngineValues(Array array, std::span<const int> indices) {
  reads_sensors_ = reads_sensors_ || array == &mjData::sensordata;
  reads_wrenches_ = reads_wrenches_ || array == &mjData::cfrc_ext;
  for (const int index : indices) engine_values_.emplace_back(array, index);
  return engine_values_.size() - indices.size();
}

size_t ReadingRequests::AddGroundPoints(std::span<const std::array<double, 2>> points) {
  ground_points_.insert(ground_points_.end(), points.begin(), points.end());
  return ground_points_.size() - points.size();
}

std::vector<int> ReadingRequests::ContactsBetween(int a, int b) const {
  std::vector<int> indices;
  for (int i = 0; i < contact_count(); ++i) {
    if (contacts_[i].Joins(a, b)) indices.push_back(i);
  }
  return indices;
}

void ReadingRequests::Size(Readings& readings) const {
  readings.frames.resize(frames_.size());
  readings.contact_forces_n.resize(contacts_.size());
  readings.engine_values.resize(engine_values_.size());
  readings.ground_below_m.resize(ground_points_.size());
  readings.touch.resize(touch_.size());
}

void ReadingRequests::ReadContacts(const Contacts& contacts, double share,
                                   Readings& readings) const {
  // A running mean, so that a sample taken in mid-step is of the right size.
  for (double& force : readings.contact_forces_n) force *= 1 - share;
  for (double& force : readings.touch) force *= 1 - share;
  touch_.Accumulate(contacts, share, readings.touch);
  for (size_t i = 0; i < contacts.list.size(); ++i) {
    const auto [a, b] = contacts.list[i].geom;
    if (contacts.list[i].exclude != 0 || a < 0 || b < 0) continue;
    const double force_n = contacts.NormalForce(i);
    for (size_t k = 0; k < contacts_.size(); ++k) {
      if (contacts_[k].Joins(a, b)) readings.contact_forces_n[k] += share * force_n;
    }
  }
}

void ReadingRequests::Read(const mjModel& model, mjData& data, const Ground& ground,
                           Readings& readings) const {
  if (reads_wrenches_) mj_rnePostConstraint(&model, &data);
  ReadPrepared(model, data, ground, readings);
}

void ReadingRequests::ReadAtStart(const mjModel& model, mjData& data, const Ground& ground,
                                  Readings& readings) const {
  if (reads_sensors_) {
    // `data` still has the controls and forces of the environment that used it last.
    mju_zero(data.ctrl, static_cast<int>(model.nu));
    mju_zero(data.qfrc_applied, static_cast<int>(model.nv));
    mju_zero(data.xfrc_applied, static_cast<int>(6 * model.nbody));
    mj_forward(&model, &data);
  }
  if (reads_wrenches_) mju_zero(data.cfrc_ext, static_cast<int>(6 * model.nbody));
  ReadPrepared(model, data, ground, readings);
}

void ReadingRequests::ReadPrepared(const mjModel& model, mjData& data, const Ground& ground,
                                   Readings& readings) const {
  for (size_t i = 0; i < engine_values_.size(); ++i)
    readings.engine_values[i] = (data.*engine_values_[i].first)[engine_values_[i].second];
  if (!frames_.empty()) {
    mj_kinematics(&model, &data);
    mj_comPos(&model, &data);
    mj_comVel(&model, &data);
  }
  for (size_t i = 0; i < frames_.size(); ++i) {
    FrameReading& frame = readings.frames[i] = frames_[i].PoseIn(data);
    std::array<mjtNum, 6> twist{};
    mj_objectVelocity(&model, &data, frames_[i].type, frames_[i].id, twist.data(), /*flg_local=*/0);
    mju_copy3(frame.angular_velocity.data(), twist.data());
    mju_copy3(frame.linear_velocity.data(), &twist[3]);
  }
  ReadGround(ground, readings);
}

void ReadingRequests::ReadGround(const Ground& ground, Readings& readings) const {
  if (ground_points_.empty()) return;
  Vector3 ahead = {1, 0, 0};
  mju_rotVecQuat(ahead.data(), ahead.data(), readings.base_quaternion.data());
  mju_normalize(ahead.data(), 2);
  const Vector3& base = readings.base_position;
  for (size_t i = 0; i < ground_points_.size(); ++i) {
    const auto [x, y] = ground_points_[i];
    readings.ground_below_m[i] =
        base[2] - ground.HeightUnder({base[0] + x * ahead[0] - y * ahead[1],
                                      base[1] + x * ahead[1] + y * ahead[0], base[2]});
  }
}

}  // namespace landfall::sim

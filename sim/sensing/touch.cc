#include "sim/sensing/touch.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace landfall::sim {
namespace {

// The force and the torque that a contact applies to one geom, in the world frame.
struct ContactWrench {
  const double* point;
  Vector3 force;
  Vector3 torque;
};

void AddToWrench(const ContactWrench& applied, const FrameReading& frame, double* wrench) {
  Vector3 lever{};
  mju_sub3(lever.data(), applied.point, frame.position.data());
  Vector3 torque{};
  mju_cross(torque.data(), lever.data(), applied.force.data());
  mju_addTo3(torque.data(), applied.torque.data());
  std::array<double, 4> back{};
  mju_negQuat(back.data(), frame.quaternion.data());
  for (Vector3 part : {applied.force, torque}) {
    mju_rotVecQuat(part.data(), part.data(), back.data());
    mju_addTo3(std::exchange(wrench, wrench + 3), part.data());
  }
}

// An engine's contacts are points. Each is shared among the four nearest cells.
void AddToCells(const ContactWrench& applied, const Touch::Pad& pad, const Contacts& contacts,
                double* cells) {
  const ptrdiff_t geom = pad.geom;
  const double* axes = &contacts.data.geom_xmat[9 * geom];
  Vector3 force{};
  mju_mulMatTVec3(force.data(), axes, applied.force.data());
  Vector3 way{};
  mju_sub3(way.data(), applied.point, &contacts.data.geom_xpos[3 * geom]);
  Vector3 point{};
  mju_mulMatTVec3(point.data(), axes, way.data());
  const double* box = &contacts.model.geom_aabb[6 * geom];
  const double pressure = -pad.sign * force[pad.axis];
  if (pressure <= 0 || pad.sign * (point[pad.axis] - box[pad.axis]) < 0) return;
  const auto cell_along = [&](int axis, int count) {
    const double share = (1 + (point[axis] - box[axis]) / box[3 + axis]) / 2;
    return std::clamp(share * count - 0.5, 0.0, count - 1.0);
  };
  const double row = cell_along((pad.axis + 1) % 3, pad.rows);
  const double column = cell_along((pad.axis + 2) % 3, pad.columns);
  for (int i = 0; i < pad.rows; ++i) {
    for (int k = 0; k < pad.columns; ++k, ++cells)
      *cells +=
          pressure * std::max(0.0, 1 - std::abs(row - i)) * std::max(0.0, 1 - std::abs(column - k));
  }
}

}  // namespace

size_t Touch::AddWrench(Frame frame, const mjModel& model) {
  for (const auto& [known, carries, first] : wrench_sensors_) {
    if (known == frame) return first;
  }
  const int top = frame.Body(model);
  std::vector<bool> carries(model.ngeom);
  for (size_t geom = 0; geom < carries.size(); ++geom) {
    int body = model.geom_bodyid[geom];
    while (body > top) body = model.body_parentid[body];
    carries[geom] = body == top;
  }
  wrench_sensors_.push_back({frame, std::move(carries), size_});
  return std::exchange(size_, size_ + 6);
}

size_t Touch::AddPad(const Pad& pad) {
  pads_.emplace_back(pad, size_);
  return std::exchange(size_, size_ + static_cast<size_t>(pad.rows) * pad.columns);
}

std::vector<Frame> Touch::Frames() const {
  std::vector<Frame> frames;
  frames.reserve(wrench_sensors_.size() + pads_.size());
  for (const WrenchSensor& sensor : wrench_sensors_) frames.push_back(sensor.frame);
  for (const auto& [pad, first] : pads_) frames.push_back({mjOBJ_GEOM, pad.geom});
  return frames;
}

void Touch::Accumulate(const Contacts& contacts, double share, std::span<double> values) const {
  for (size_t i = 0; size_ > 0 && i < contacts.list.size(); ++i) {
    const mjContact& contact = contacts.list[i];
    if (contact.exclude != 0 || contact.geom[0] < 0 || contact.geom[1] < 0) continue;
    for (const int side : {0, 1}) {
      std::array<double, 6> wrench = contacts.Wrench(i);
      for (double& value : wrench) value *= side == 1 ? share : -share;
      ContactWrench applied{contact.pos};
      mju_mulMatTVec3(applied.force.data(), contact.frame, wrench.data());
      mju_mulMatTVec3(applied.torque.data(), contact.frame, &wrench[3]);
      for (const auto& [frame, carries, first] : wrench_sensors_) {
        if (carries[contact.geom[side]])
          AddToWrench(applied, frame.PoseIn(contacts.data), &values[first]);
      }
      for (const auto& [pad, first] : pads_) {
        if (pad.geom == contact.geom[side]) AddToCells(applied, pad, contacts, &values[first]);
      }
    }
  }
}

}  // namespace landfall::sim

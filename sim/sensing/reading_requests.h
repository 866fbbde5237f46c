#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <span>
#include <vector>

#include "sim/model/ground.h"
#include "sim/model/tool.h"
#include "sim/readings.h"
#include "sim/sensing/contacts.h"
#include "sim/sensing/touch.h"

namespace landfall::sim {

// The readings that cost time, and are taken only where a term has asked. Each Add method returns
// the index of its first value in the matching array of Readings.
class ReadingRequests {
 public:
  // One of mjData's arrays, as the last physics step left it.
  using Array = mjtNum* mjData::*;

  size_t AddFrame(Frame frame);
  // The normal force between two sets of geoms, as the mean over a control step.
  size_t AddContact(std::span<const int> first, std::span<const int> second, const mjModel& model);
  size_t AddEngineValues(Array array, std::span<const int> indices);
  // The base's height above the ground at points around it: x ahead, y to the left, both level.
  size_t AddGroundPoints(std::span<const std::array<double, 2>> points);
  Touch& touch() { return touch_; }

  [[nodiscard]] const Touch& touch() const { return touch_; }
  [[nodiscard]] std::span<const Frame> frames() const { return frames_; }
  // Each is an array and an index in it.
  [[nodiscard]] std::span<const std::pair<Array, int>> engine_values() const {
    return engine_values_;
  }
  [[nodiscard]] int contact_count() const { return static_cast<int>(contacts_.size()); }
  // The indices of the contact forces to which a contact between two geoms adds.
  [[nodiscard]] std::vector<int> ContactsBetween(int a, int b) const;
  [[nodiscard]] bool has_contacts() const { return !contacts_.empty() || touch_.size() > 0; }
  [[nodiscard]] bool reads_sensors() const { return reads_sensors_; }
  [[nodiscard]] bool reads_wrenches() const { return reads_wrenches_; }
  void Size(Readings& readings) const;

  // Adds one physics step's contact forces to their running means, with the weight `share`.
  void ReadContacts(const Contacts& contacts, double share, Readings& readings) const;
  // Takes the other requested readings. The base must have been read first. It leaves the poses in
  // `data` current, if there is a frame.
  void Read(const mjModel& model, mjData& data, const Ground& ground, Readings& readings) const;
  // Replaces Read at the start of an episode, when the poses are current and no step has been
  // taken.
  void ReadAtStart(const mjModel& model, mjData& data, const Ground& ground,
                   Readings& readings) const;

  // Reads only the heights above the ground points. The base must have been read first.
  void ReadGround(const Ground& ground, Readings& readings) const;

 private:
  struct Contact {
    [[nodiscard]] bool Joins(int a, int b) const {
      return (first[a] && second[b]) || (first[b] && second[a]);
    }

    // For each geom id, whether the geom is in the set.
    std::vector<bool> first;
    std::vector<bool> second;
    bool operator==(const Contact&) const = default;
  };

  void ReadPrepared(const mjModel& model, mjData& data, const Ground& ground,
                    Readings& readings) const;

  std::vector<Frame> frames_;
  std::vector<Contact> contacts_;
  std::vector<std::pair<Array, int>> engine_values_;
  std::vector<std::array<double, 2>> ground_points_;
  Touch touch_;
  bool reads_sensors_ = false;
  bool reads_wrenches_ = false;
};

}  // namespace landfall::sim

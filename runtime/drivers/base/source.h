#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "landfall/runtime.h"

namespace landfall::drivers {

// The robot that an export or a trajectory was made for. A shipped driver binds these joints to its
// motors by name, so that gains and limits are stated in the experiment alone.
class Source {
 public:
  // Throws drive::BadInput.
  explicit Source(const std::string& path);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  // The index of the joint, or -1.
  [[nodiscard]] int Find(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> names() const { return {names_.begin(), names_.end()}; }
  [[nodiscard]] bool takes_velocity() const;

  std::vector<LandfallJoint> joints;
  double period_s = 0;
  bool floats = false;
  // Only a trajectory says so. An export says it in its verdict.
  bool has_guessed_limits = false;
  // It is empty for a trajectory.
  std::filesystem::path export_folder;
  std::vector<LandfallCommandValue> command;

 private:
  void ReadExport(const std::string& path);
  void ReadTrajectory(const std::string& path);
  LandfallJoint& AddJoint(const LandfallJoint& joint, std::string name);

  // The joints point into these.
  std::deque<std::string> names_;
};

}  // namespace landfall::drivers

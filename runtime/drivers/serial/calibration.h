// LeRobot's calibration files, which say which servo drives each joint and how far it turns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace landfall::drivers::serial {

inline constexpr int kCountsPerTurn = 4096;

// Positions are in the counts that the servo reports, after its homing offset.
struct Calibration {
  std::string joint;
  int id = 0;
  // 1 if the joint turns against the servo.
  int drive_mode = 0;
  int homing_offset = 0;
  int range_min = 0;
  int range_max = 0;
};

// `path` is for messages. Both throw drive::BadInput.
std::vector<Calibration> ParseCalibration(const std::string& path, std::string_view text);
std::vector<Calibration> ReadCalibration(const std::string& path);

}  // namespace landfall::drivers::serial

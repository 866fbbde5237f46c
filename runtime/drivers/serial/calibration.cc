#include "runtime/drivers/serial/calibration.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "common/csv/reader.h"
#include "runtime/drive/error.h"

namespace landfall::drivers::serial {
namespace {

using drive::BadInput;
using Json = nlohmann::json;

constexpr size_t kLargestFile = 64 << 10;
// One write of a goal to each servo has to fit in a packet of Feetech's.
constexpr size_t kMostServos = 64;
constexpr int kHighestId = 252;

int Field(const std::string& place, const Json& entry, const char* key, int low, int high) {
  const auto found = entry.find(key);
  const bool is_integer = found != entry.end() && found->is_number_integer();
  if (is_integer && found->get<double>() >= low && found->get<double>() <= high)
    return found->get<int>();
  const std::string value = found == entry.end()    ? "missing"
                            : found->is_primitive() ? csv::Shown(found->dump())
                                                    : std::string("an ") + found->type_name();
  throw BadInput(place + "." + key + " is " + value + "; it must be a whole number from " +
                 std::to_string(low) + " to " + std::to_string(high));
}

}  // namespace

std::vector<Calibration> ParseCalibration(const std::string& path, std::string_view text) {
  if (text.size() > kLargestFile) throw BadInput(path + " is larger than 64 KiB");
  if (text.find('\0') != std::string_view::npos)
    throw BadInput(path + " is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  Json all;
  try {
    all = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw BadInput(path +
                   " is not JSON:" + std::string(message.substr(message.find(']') + 1, 200)));
  }
  if (!all.is_object() || all.empty() || all.size() > kMostServos)
    throw BadInput(path + " must be a JSON object with an entry for each of 1 to 64 joints");
  std::vector<Calibration> servos;
  for (const auto& [joint, entry] : all.items()) {
    const std::string place = path + ": " + csv::Shown(joint);
    Calibration servo{joint, Field(place, entry, "id", 0, kHighestId),
                      Field(place, entry, "drive_mode", 0, 1),
                      Field(place, entry, "homing_offset", -(1 << 20), 1 << 20),
                      Field(place, entry, "range_min", 0, kCountsPerTurn - 2)};
    servo.range_max = Field(place, entry, "range_max", servo.range_min + 1, kCountsPerTurn - 1);
    if (const auto other = std::ranges::find(servos, servo.id, &Calibration::id);
        other != servos.end())
      throw BadInput(place + " has the same id as " + csv::Shown(other->joint));
    servos.push_back(servo);
  }
  return servos;
}

std::vector<Calibration> ReadCalibration(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kLargestFile + 1, 0);
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad())
    throw BadInput("cannot read the calibration " + path + ": " + std::strerror(errno));
  text.resize(file.gcount());
  return ParseCalibration(path, text);
}

}  // namespace landfall::drivers::serial

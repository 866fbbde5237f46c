#include "runtime/drive/driver.h"

#include <dlfcn.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <utility>

#include "runtime/drive/error.h"
#include "runtime/drive/watchdog.h"

namespace landfall::drive {
namespace {

namespace fs = std::filesystem;

constexpr double kCallTimeoutS = 0.25;
// The limit is longer in lockstep, where a simulator's step may be slow and no robot is waiting.
constexpr double kLockstepCallTimeoutS = 2;
constexpr double kCloseTimeoutS = 10;

fs::path InstalledDrivers() {
  std::error_code unknown;
  return fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path() /
         "lib/landfall/drivers";
}

fs::path FindDriverFile(const std::string& name) {
  std::error_code unknown;
  if (fs::is_regular_file(name, unknown)) return fs::absolute(name);
  std::string names;
  for (const fs::directory_entry& entry : fs::directory_iterator(InstalledDrivers(), unknown)) {
    if (entry.path().filename() == name + ".so") return entry.path();
    names += (names.empty() ? "; the installed drivers are " : ", ") + entry.path().stem().string();
  }
  if (name == "unitree" || name == "ros2" || name == "feetech" || name == "dynamixel")
    throw BadInput(
        "--robot: the driver " + name +
        " was not built, because its libraries were not found; on Debian or Ubuntu, "
        "install nlohmann-json3-dev, cyclonedds-dev and cyclonedds-tools, and build again");
  throw BadInput("--robot: '" + name + "' is neither a file nor an installed driver" + names);
}

void CheckInterface(const std::string& name, const LandfallDriver* calls) {
  if (calls == nullptr) throw BadInput(name + ": landfall_driver() returned NULL");
  if (calls->version != LANDFALL_DRIVER_VERSION)
    throw BadInput(name + ": the driver's version is " + std::to_string(calls->version) +
                   ", but landfall-drive needs version " + std::to_string(LANDFALL_DRIVER_VERSION) +
                   "; build the driver against this release's landfall/driver.h");
  if (calls->open == nullptr || calls->receive == nullptr || calls->read == nullptr ||
      calls->write == nullptr || calls->close == nullptr)
    throw BadInput(name + ": the driver must define all of open, receive, read, write and close");
}

}  // namespace

template <typename Call>
bool Driver::Watch(const char* name, double limit_s, Call call) {
  last_call_ = name;
  const WatchedCall watched(limit_s);
  bool worked = false;
  std::string thrown;
  try {
    worked = call();
  } catch (const std::exception& exception) {
    thrown = std::string("an exception: ") + exception.what();
  } catch (...) {
    thrown = "an exception";
  }
  const bool was_in_time = watched.End();
  if (!was_in_time) NoteBlocked();
  if (!thrown.empty() && fault_.empty())
    fault_ = std::string("the driver's ") + name + " threw " + thrown;
  return worked && was_in_time;
}

void Driver::NoteBlocked() {
  has_blocked_ = true;
  if (fault_.empty())
    fault_ =
        std::string("the driver's ") + last_call_ + " blocked, and the watchdog interrupted it";
}

void Driver::Open(const std::string& name, const std::vector<std::string>& options) {
  const fs::path file = FindDriverFile(name);
  name_ = name;
  std::error_code unknown;
  is_simulator_ = fs::equivalent(file, InstalledDrivers() / "sim.so", unknown);
  // The library is never unloaded, because the robot's SDK may have threads of its own.
  void* library = dlopen(file.c_str(), RTLD_NOW);
  void* entry = library != nullptr ? dlsym(library, "landfall_driver") : nullptr;
  if (entry == nullptr) throw BadInput(std::string("--robot: ") + dlerror());
  calls_ = reinterpret_cast<decltype(&landfall_driver)>(entry)();
  CheckInterface(name, calls_);

  std::vector<const char*> texts(options.size());
  std::ranges::transform(options, texts.begin(), &std::string::c_str);
  std::array<char, 2048> error{};
  void* opened = nullptr;
  Watch("open", INFINITY, [&] {
    opened = calls_->open(texts.data(), static_cast<int>(texts.size()), &robot_, error.data(),
                          error.size() - 1);
    return true;
  });
  self_ = opened;
  if (self_ == nullptr) throw BadInput(name + ": " + (fault_.empty() ? error.data() : fault_));
  limit_s_ = robot_.lockstep != 0 ? kLockstepCallTimeoutS
                                  : std::max(kCallTimeoutS, 2 * robot_.control_period_s);
  if (robot_.joints == nullptr || robot_.joint_count < 1)
    throw BadInput(name +
                   ": the driver declares no joints; its open must set joints and joint_count");
  if (std::ranges::count(joints(), nullptr, &LandfallJoint::name) > 0)
    throw BadInput(name + ": the driver declares a joint whose name is NULL");
}

void Driver::Prepare() {
  if (robot_.prepare == nullptr) return;
  std::array<char, 2048> error{};
  if (!Watch("prepare", INFINITY,
             [&] { return robot_.prepare(self_, error.data(), error.size() - 1) == 0; }))
    throw BadInput(name_ + ": " + (fault_.empty() ? error.data() : fault_));
}

void Driver::Close() {
  void* const self = std::exchange(self_, nullptr);
  if (self == nullptr) return;
  Watch("close", kCloseTimeoutS, [&] {
    calls_->close(self);
    return true;
  });
}

bool Driver::Receive() {
  return !has_blocked_ && Watch("receive", limit_s_, [&] { return calls_->receive(self_) == 0; });
}

bool Driver::Read(const char* signal, std::span<float> values, double& age_s) {
  return !has_blocked_ && Watch("read", limit_s_, [&] {
    return calls_->read(self_, signal, values.data(), static_cast<int>(values.size()), &age_s) == 0;
  });
}

bool Driver::Write(const LandfallMotorCommand* commands) {
  return Watch("write", limit_s_, [&] { return calls_->write(self_, commands) == 0; });
}

}  // namespace landfall::drive

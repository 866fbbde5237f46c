// The C functions of a shipped driver's library, around its DriverProtocol.
#include <atomic>
#include <cstdio>

#include "runtime/drive/error.h"
#include "runtime/drivers/base/servo_loop.h"

namespace landfall::drivers {
namespace {

// If the user interrupts `prepare`, `close` comes from another thread while it still runs.
std::atomic<bool> is_preparing = false;

ServoLoop& Loop(void* self) { return *static_cast<ServoLoop*>(self); }

int Prepare(void* self, char* error, size_t error_size) {
  is_preparing = true;
  int result = 0;
  try {
    Loop(self).Prepare();
  } catch (const drive::BadInput& refusal) {
    std::snprintf(error, error_size, "%s", refusal.what());
    result = -1;
  }
  is_preparing = false;
  return result;
}

void* Open(const char* const* options, int option_count, LandfallRobot* robot, char* error,
           size_t error_size) try {
  auto loop = std::make_unique<ServoLoop>(DriverProtocol(), std::span(options, option_count));
  const Source& source = loop->source();
  *robot = {.joints = source.joints.data(),
            .joint_count = static_cast<int>(source.joints.size()),
            .control_period_s = source.period_s,
            .floating_base = source.floats ? 1 : 0,
            .alarm = &loop->alarm(),
            .prepare = Prepare};
  return loop.release();
} catch (const drive::BadInput& refusal) {
  std::snprintf(error, error_size, "%s", refusal.what());
  return nullptr;
}

int Receive(void* self) {
  Loop(self).Receive();
  return 0;
}

int Read(void* self, const char* signal, float* values, int size, double* age_s) {
  return Loop(self).Read(signal, std::span(values, size), *age_s) ? 0 : -1;
}

int Write(void* self, const LandfallMotorCommand* commands) {
  ServoLoop& loop = Loop(self);
  return commands == nullptr || loop.Write({commands, loop.source().joints.size()}) ? 0 : -1;
}

void Close(void* self) {
  if (!is_preparing) delete &Loop(self);
}

}  // namespace
}  // namespace landfall::drivers

const LandfallDriver* landfall_driver() {
  namespace drivers = landfall::drivers;
  static constexpr LandfallDriver kDriver = {LANDFALL_DRIVER_VERSION, drivers::Open,
                                             drivers::Receive,        drivers::Read,
                                             drivers::Write,          drivers::Close};
  return &kDriver;
}

extern "C" __attribute__((visibility("default"))) int landfall_guard(const char* const* options,
                                                                     int option_count) {
  return landfall::drivers::RunGuard(landfall::drivers::DriverProtocol(),
                                     std::span(options, option_count));
}

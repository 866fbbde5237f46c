// Preloaded into a worker to make its physics slow or fatal, so that the product needs no switches.
//   SHIM_SAMPLE_US  each control step of an environment takes this much longer, asleep
//   a model named "poison" aborts the process when an episode starts
#include <dlfcn.h>
#include <mujoco/mujoco.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>

// NOLINTBEGIN(readability-identifier-naming): these stand in for MuJoCo's functions.
extern "C" void mj_setState(const mjModel* m, mjData* d, const mjtNum* state, int sig) {
  static const auto kReal =
      reinterpret_cast<decltype(&mj_setState)>(dlsym(RTLD_NEXT, "mj_setState"));
  if (std::string_view(m->names) == "poison") std::abort();
  kReal(m, d, state, sig);
}

// In every engine, reading the base's pose calls it once.
extern "C" void mju_copy4(mjtNum* res, const mjtNum* data) {
  using Clock = std::chrono::steady_clock;
  static const std::chrono::microseconds kDelay([] {
    const char* setting = std::getenv("SHIM_SAMPLE_US");
    return setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  }());
  std::copy_n(data, 4, res);

  // Sleeps are too coarse for single steps, so the delay is owed and paid in milliseconds.
  thread_local Clock::duration owed{};
  owed += kDelay;
  if (owed < std::chrono::milliseconds(2)) return;
  const Clock::time_point start = Clock::now();
  std::this_thread::sleep_for(owed);
  owed -= std::min(Clock::now() - start, 2 * owed);
}
// NOLINTEND(readability-identifier-naming)

// Preloaded into a worker to make its physics slow or fatal, so that the product needs no switches.
//   SHIM_STEP_US  each physics step takes this much longer, asleep
//   a model named "poison" aborts the process once an episode is 0.2 s old
#include <dlfcn.h>
#include <mujoco/mujoco.h>

#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>

// NOLINTNEXTLINE(readability-identifier-naming): it stands in for MuJoCo's, called once a step.
extern "C" void mj_checkAcc(const mjModel* m, mjData* d) {
  using Clock = std::chrono::steady_clock;
  static const auto kReal =
      reinterpret_cast<decltype(&mj_checkAcc)>(dlsym(RTLD_NEXT, "mj_checkAcc"));
  static const std::chrono::microseconds kDelay([] {
    const char* setting = std::getenv("SHIM_STEP_US");
    return setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  }());
  if (std::string_view(m->names) == "poison" && d->time > 0.2) std::abort();
  kReal(m, d);

  // Sleeps are too coarse for single steps, so the delay is owed and paid in milliseconds.
  thread_local Clock::duration owed{};
  owed += kDelay;
  if (owed < std::chrono::milliseconds(2)) return;
  const Clock::time_point start = Clock::now();
  std::this_thread::sleep_for(owed);
  owed -= std::min(Clock::now() - start, 2 * owed);
}

#include "common/base/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>

namespace landfall {
namespace {

namespace fs = std::filesystem;

std::optional<int> QuotaOf(const fs::path& root, const fs::path& group) {
  // No quota is "max" in version 2, which does not read as a number, and -1 in version 1.
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(root / group / "cpu.max") >> quota >> period)) {
    std::ifstream(root / "cpu" / group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(root / "cpu" / group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::ceil(quota / period));
}

// Lines are "0::/path" in version 2 and "4:cpu,cpuacct:/path" in version 1.
fs::path OwnCgroup() {
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("0::") || line.find(":cpu,") != std::string::npos ||
        line.find(":cpu:") != std::string::npos) {
      return line.substr(line.find(":/") + 1);
    }
  }
  return {};
}

}  // namespace

std::optional<int> CgroupCpuQuota(const fs::path& root, fs::path group) {
  std::optional<int> tightest;
  for (group = group.relative_path();; group = group.parent_path()) {
    const std::optional<int> quota = QuotaOf(root, group);
    if (quota && (!tightest || *quota < *tightest)) tightest = quota;
    if (group.empty()) return tightest;
  }
}

int UsableCpuCount() {
  cpu_set_t mask;
  const int cores = sched_getaffinity(0, sizeof(mask), &mask) == 0
                        ? CPU_COUNT(&mask)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1,
                  std::min(cores, CgroupCpuQuota("/sys/fs/cgroup", OwnCgroup()).value_or(cores)));
}

size_t UsableMemoryBytes() {
  auto bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (size_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace landfall

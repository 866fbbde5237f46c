#include "common/base/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_split.h"

namespace landfall {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCgroupRoot = "/sys/fs/cgroup";
constexpr const char* kOwnMembership = "/proc/self/cgroup";

std::optional<int> QuotaOf(const fs::path& root, const fs::path& group) {
  // A group without a quota has "max" in cgroup version 2, which fails to parse as a number, and -1
  // in version 1.
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(root / group / "cpu.max") >> quota >> period)) {
    std::ifstream(root / "cpu" / group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(root / "cpu" / group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::ceil(quota / period));
}

// The process's cgroup for `controller`. The lines of `membership` are "0::/path" in version 2 and
// "4:cpu,cpuacct:/path" in version 1. A machine may have both kinds, and then a controller that
// version 1 lists is not in version 2.
fs::path CgroupOf(const fs::path& membership, std::string_view controller) {
  fs::path unified;
  std::ifstream file(membership);
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string_view> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) continue;
    if (fields[1].empty()) unified = fields[2];
    for (const std::string_view name : absl::StrSplit(fields[1], ',')) {
      if (name == controller) return fields[2];
    }
  }
  return unified;
}

// A container without a cgroup namespace knows its group by the host's path, such as
// /docker/ID/job, but has only /docker/ID mounted.
fs::path WithinMount(const fs::path& mount, const fs::path& group) {
  for (std::string rest = group.relative_path();; rest.erase(0, rest.find('/') + 1)) {
    if (std::error_code missing; fs::is_directory(mount / rest, missing)) return rest;
    if (rest.find('/') == std::string::npos) return group.relative_path();
  }
}

// In version 1, memory.stat gives the tightest limit of all parents, even of those that are not
// mounted.
std::optional<size_t> HierarchicalLimit(const fs::path& folder) {
  std::ifstream file(folder / "memory.stat");
  size_t value = 0;
  for (std::string key; file >> key >> value;) {
    if (key == "hierarchical_memory_limit") return value;
  }
  return std::nullopt;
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
  return std::max(
      1, std::min(cores,
                  CgroupCpuQuota(kCgroupRoot, CgroupOf(kOwnMembership, "cpu")).value_or(cores)));
}

std::optional<size_t> CgroupMemoryLimit(const fs::path& root, const fs::path& membership) {
  std::error_code missing;
  const bool is_version_1 = fs::exists(root / "memory/memory.limit_in_bytes", missing);
  const fs::path mount = is_version_1 ? root / "memory" : root;
  fs::path group = WithinMount(mount, CgroupOf(membership, "memory"));
  std::optional<size_t> tightest = HierarchicalLimit(mount / group);
  for (;; group = group.parent_path()) {
    // A group without a limit has "max" in version 2, which fails to parse as a number, and a huge
    // number in version 1.
    std::ifstream file(mount / group / (is_version_1 ? "memory.limit_in_bytes" : "memory.max"));
    if (size_t limit = 0; file >> limit) tightest = std::min(limit, tightest.value_or(limit));
    if (group.empty()) return tightest;
  }
}

size_t UsableMemoryBytes() {
  const auto bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min(bytes, CgroupMemoryLimit(kCgroupRoot, kOwnMembership).value_or(bytes));
}

}  // namespace landfall

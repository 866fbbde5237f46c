#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace landfall {

// The cores that this process may use: its affinity mask, capped by its cgroup's quota.
int UsableCpuCount();

// The tightest CPU quota, in cores rounded up, of `group` and its parents under the cgroup file
// system (version 1 or 2) mounted at `root`.
std::optional<int> CgroupCpuQuota(const std::filesystem::path& root, std::filesystem::path group);

// The machine's memory, capped by the limit of this process's container.
size_t UsableMemoryBytes();

}  // namespace landfall

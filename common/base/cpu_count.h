#pragma once

#include <filesystem>
#include <optional>

namespace landfall {

// The cores that this process may use: its affinity mask, capped by its cgroup's quota.
int UsableCpuCount();

// The tightest CPU quota, in cores rounded up, of `group` and its parents under the cgroup file
// system (version 1 or 2) mounted at `root`.
std::optional<int> CgroupCpuQuota(const std::filesystem::path& root, std::filesystem::path group);

}  // namespace landfall

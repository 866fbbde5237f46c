#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace landfall::sim {

enum class EngineKind : uint8_t { kMujoco, kBullet, kLanes };

// As in `--engine`, `physics.engine` and reports.
inline constexpr std::array<std::string_view, 3> kEngineNames = {"mujoco", "bullet", "lanes"};

inline std::string_view NameOf(EngineKind engine) {
  return kEngineNames[static_cast<size_t>(engine)];
}

// How many environments to step together. 16 lanes fill the vectors of every processor.
constexpr int FastestLaneCount(EngineKind engine) { return engine == EngineKind::kLanes ? 16 : 1; }

// `name` must be one of kEngineNames.
inline EngineKind EngineNamed(std::string_view name) {
  return static_cast<EngineKind>(std::ranges::find(kEngineNames, name) - kEngineNames.begin());
}

}  // namespace landfall::sim

#include "sim/model/keyframes.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "sim/model/drives.h"
#include "sim/model/geometry.h"

namespace landfall::sim {
namespace {

// The joints that a model has in every scene, and always in the same order: all except free joints
// and play joints.
std::vector<int> OwnJoints(const mjModel& model) {
  std::vector<int> ids;
  for (int id = 0; id < model.njnt; ++id) {
    if (model.jnt_type[id] != mjJNT_FREE && !IsPlayJoint(model, id)) ids.push_back(id);
  }
  return ids;
}

// Whether `name` is `wanted` after a prefix. Attaching a model gives its keyframes a prefix.
bool HasPrefixed(const std::string& name, std::string_view wanted) {
  return name.size() > wanted.size() && name.ends_with(wanted) &&
         !absl::ascii_isalpha(name[name.size() - wanted.size() - 1]);
}

// The ids of the starting keyframes. There can be several, one for each attached model.
std::vector<int> StartingKeyframes(const mjModel& model) {
  for (const bool is_prefixed : {false, true}) {
    for (const char* wanted : {"home", "stand", "standing", "default", "ready"}) {
      std::vector<int> keys;
      for (int key = 0; key < model.nkey; ++key) {
        const char* own = mj_id2name(&model, mjOBJ_KEY, key);
        const std::string name = absl::AsciiStrToLower(own != nullptr ? own : "");
        if (is_prefixed ? HasPrefixed(name, wanted) : name == wanted) keys.push_back(key);
      }
      if (!keys.empty()) return keys;
    }
  }
  // `<size nkey>` makes nameless keyframes that only repeat qpos0.
  if (model.nkey == 0 || std::equal(model.qpos0, model.qpos0 + model.nq, model.key_qpos)) return {};
  return {0};
}

}  // namespace

int StartingKeyframe(const mjModel& model) {
  const std::vector<int> keys = StartingKeyframes(model);
  return keys.empty() ? -1 : keys.front();
}

std::vector<double> StartingPositions(const mjModel& alone, const mjModel& scene) {
  std::vector<double> positions(scene.qpos0, scene.qpos0 + scene.nq);
  const std::vector<int> keys = StartingKeyframes(alone);
  const std::vector<int> from = OwnJoints(alone);
  const std::vector<int> to = OwnJoints(scene);
  for (size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    const int place = alone.jnt_qposadr[from[i]];
    const int count = alone.jnt_type[from[i]] == mjJNT_BALL ? 4 : 1;
    // An attached model's keyframe leaves the other models' joints at their references.
    for (const ptrdiff_t key : keys) {
      const mjtNum* stated = &alone.key_qpos[key * alone.nq + place];
      if (std::equal(stated, stated + count, &alone.qpos0[place])) continue;
      std::copy_n(stated, count, &positions[scene.jnt_qposadr[to[i]]]);
      break;
    }
  }
  return positions;
}

void ApplyKeyframe(const mjModel& alone, int key, const mjModel& scene, std::span<double> qpos) {
  const mjtNum* stated = &alone.key_qpos[key * alone.nq];
  const std::vector<int> from = OwnJoints(alone);
  const std::vector<int> to = OwnJoints(scene);
  for (size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    std::copy_n(stated + alone.jnt_qposadr[from[i]], alone.jnt_type[from[i]] == mjJNT_BALL ? 4 : 1,
                &qpos[scene.jnt_qposadr[to[i]]]);
  }
  for (int joint = 0; joint < alone.njnt; ++joint) {
    if (alone.jnt_type[joint] != mjJNT_FREE) continue;
    // The scene's own bodies come after the model's, so a body keeps its id.
    const int same = FreeJointAtRoot(scene, alone.jnt_bodyid[joint]);
    if (same >= 0)
      std::copy_n(stated + alone.jnt_qposadr[joint], 7, &qpos[scene.jnt_qposadr[same]]);
  }
}

}  // namespace landfall::sim

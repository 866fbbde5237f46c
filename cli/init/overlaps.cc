#include "cli/init/overlaps.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "common/base/random.h"

namespace landfall::init {

BodyPairs LastingOverlaps(const Anatomy& robot, const std::vector<int>& joints) {
  constexpr int kPoses = 100;
  constexpr int kLeastTouches = 80;
  const std::vector<double> start(robot.data().qpos, robot.data().qpos + robot.model().nq);
  // The first link's shapes may reach into the ground that the arm is bolted to.
  const std::pair mount(0, robot.model().jnt_bodyid[joints.front()]);
  Random random(3);
  std::map<std::pair<int, int>, int> touches;
  BodyPairs lasting;
  for (int pose = 0; pose < kPoses; ++pose) {
    for (const int joint : joints) {
      const auto [low, high] = robot.Range(joint);
      robot.Position(joint) = random.Uniform(low, high);
    }
    robot.Update();
    for (const std::pair<int, int>& pair : robot.TouchingBodies()) {
      if ((robot.AreBothOwn(pair) || pair == mount) && ++touches[pair] == kLeastTouches)
        lasting.insert(pair);
    }
  }
  std::ranges::copy(start, robot.data().qpos);
  robot.Update();
  return lasting;
}

void ExcludeContacts(const Anatomy& robot, const BodyPairs& pairs, Draft& draft) {
  if (pairs.empty()) return;
  std::string lines =
      "  excluded_contacts:  # their collision shapes overlap in nearly every pose\n";
  for (const auto& [first, second] : pairs) {
    const std::vector<std::string> names = robot.Names(mjOBJ_BODY, {first, second});
    if (std::ranges::any_of(names, &std::string::empty)) {
      draft.robot +=
          "  self_collision: false  # bodies without a name overlap in nearly every pose\n";
      return;
    }
    absl::StrAppend(&lines, "    - ", List(names), "\n");
  }
  draft.robot += lines;
  draft.found.emplace_back("links whose shapes overlap; see robot.excluded_contacts in the file");
}

}  // namespace landfall::init

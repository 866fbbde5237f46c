#include "cli/check/model_changes.h"

#include "tests/support/fixtures.h"

namespace landfall::rollout {
namespace {

// The reported changes to MuJoCo's disable flags, each as "key: message".
Words FlagChanges(const Words& overrides) {
  const std::vector<proto::ModelChange> changes =
      ModelChanges(*TaskOf("rigs/double_pendulum", overrides)).value();
  Words lines;
  for (const proto::ModelChange& change : changes) {
    if (change.fields_size() == 1 && change.fields(0) == "opt.disableflags")
      lines.push_back(change.key() + ": " + change.message());
  }
  return lines;
}

TEST(ModelChanges, NamesTheKeyThatSwitchedAFeatureOff) {
  const auto by_randomizers = testing::StartsWith("randomizers: MuJoCo's collision midphase");
  EXPECT_THAT(FlagChanges({}), testing::ElementsAre(by_randomizers));
  EXPECT_THAT(
      FlagChanges({"physics.disable=[island]"}),
      testing::ElementsAre("physics.disable: these MuJoCo features are switched off: island",
                           by_randomizers));
  EXPECT_THAT(
      FlagChanges({"physics.disable=[midphase]"}),
      testing::ElementsAre("physics.disable: these MuJoCo features are switched off: midphase"));
}

}  // namespace
}  // namespace landfall::rollout

#include "common/task/stages.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "common/base/text.h"

namespace landfall::task {
namespace {

void Set(Range range, proto::Range& out) {
  out.set_low(range.low);
  out.set_high(range.high);
}

}  // namespace

absl::StatusOr<std::vector<proto::Conditions>> ResolveStages(
    const proto::Curriculum& curriculum, std::span<const StagedRange> randomizers) {
  const config::KeyPath stages_key{"curriculum", "stages"};
  if (curriculum.stages().empty()) return stages_key.Error("must have a stage; the plainest is {}");
  proto::Conditions conditions;
  std::vector<std::string> names;
  for (const StagedRange& randomizer : randomizers) {
    names.push_back(randomizer.name);
    Set(randomizer.first, *conditions.add_ranges());
  }
  std::vector<proto::Conditions> stages;
  for (int stage = 0; stage < curriculum.stages_size(); ++stage) {
    for (const proto::Entry& change : curriculum.stages(stage).ranges()) {
      const config::KeyPath key = stages_key / stage / "ranges" / change.name();
      const int index = static_cast<int>(std::ranges::find(names, change.name()) - names.begin());
      if (index == std::ssize(names)) {
        return key.Error("is not among the `randomizers`; " + Suggest(change.name(), names));
      }
      ABSL_ASSIGN_OR_RETURN(const Range range,
                            ReadRange(change.value(), key, randomizers[index].limits));
      Set(range, *conditions.mutable_ranges(index));
    }
    conditions.set_stage(stage);
    stages.push_back(conditions);
  }
  return stages;
}

Range WidestRange(std::span<const proto::Conditions> stages, int randomizer) {
  const proto::Range& first = stages.front().ranges(randomizer);
  Range widest{first.low(), first.high()};
  for (const proto::Conditions& stage : stages) {
    widest.low = std::min(widest.low, stage.ranges(randomizer).low());
    widest.high = std::max(widest.high, stage.ranges(randomizer).high());
  }
  return widest;
}

}  // namespace landfall::task

#include "common/store/state_text.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/store/run_state.h"

namespace landfall::store {

std::string StateText(const proto::Summary& summary) {
  if (StateOf(summary) != RunState::kSucceeded) return summary.state();
  constexpr const char* kShort = "finished short of the last stage";
  if (summary.stage() < summary.stages() - 1) return kShort;
  std::vector<std::string> behind;
  for (const proto::TrackSummary& track : summary.tracks()) {
    if (track.stage() < track.stages() - 1) behind.push_back(track.name());
  }
  return behind.empty() ? "finished" : absl::StrCat(kShort, " of ", absl::StrJoin(behind, " and "));
}

}  // namespace landfall::store

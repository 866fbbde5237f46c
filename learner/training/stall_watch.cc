#include "learner/training/stall_watch.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "common/base/text.h"

namespace landfall::learner {

std::optional<std::string> StallWatch::Check(const task::Track& track, int64_t samples) {
  constexpr double kLeastRise = 0.05;
  const task::CurriculumSpec::Track& rules = track.rules();
  // A track with plateau_episodes cannot stall, because a plateau promotes it.
  if (track.is_at_last_stage() || rules.plateau_episodes() > 0 ||
      track.window_episodes() < rules.window_episodes())
    return std::nullopt;
  if (!last_ || last_->stage != track.stage() ||
      track.success_rate() >= last_->success_rate + kLeastRise)
    last_ = Rise{track.stage(), track.success_rate(), samples};
  if (samples - last_->samples <= patience_samples_ || std::exchange(last_->has_warned, true))
    return std::nullopt;
  const bool is_main = rules.name().empty();
  return absl::StrFormat(
      "stage %d%s has stalled: success is %.0f%% and has hardly risen for %s samples, but "
      "promotion needs more than %g%%%s",
      track.stage(), is_main ? "" : " of " + rules.name(), 100 * track.success_rate(),
      WithCommas(samples - last_->samples), 100 * rules.promote_above(),
      is_main ? absl::StrFormat("; `landfall eval RUN --stage %d` counts the failures by cause",
                                track.stage())
              : "");
}

}  // namespace landfall::learner

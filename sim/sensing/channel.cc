#include "sim/sensing/channel.h"

namespace landfall::sim {

double ChannelSpec::DrawDelay(const Channel& channel, Random& random) const {
  const double delay_s = channel.latency_s + channel.jitter_s * random.Uniform();
  if (histogram.empty()) return delay_s;
  double rest = random.Uniform();
  auto bin = histogram.begin();
  while (bin + 1 != histogram.end() && (rest -= bin->share) >= 0) ++bin;
  return delay_s + channel.histogram_scale * bin->delay_s;
}

}  // namespace landfall::sim

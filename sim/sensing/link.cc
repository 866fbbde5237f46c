#include "sim/sensing/link.h"

namespace landfall::sim {

double LinkSpec::DrawDelay(const Link& link, Random& random) const {
  const double delay_s = link.latency_s + link.jitter_s * random.Uniform();
  if (histogram.empty()) return delay_s;
  double rest = random.Uniform();
  auto bin = histogram.begin();
  while (bin + 1 != histogram.end() && (rest -= bin->share) >= 0) ++bin;
  return delay_s + link.histogram_scale * bin->delay_s;
}

}  // namespace landfall::sim

#pragma once

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/labels.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/address.h"

namespace prometheus {
class Exposer;
class Registry;
}  // namespace prometheus

namespace landfall::telemetry {

// A process's Prometheus metrics, and the server that shows them at /metrics.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  // Returns the address with the port that was bound. Call it at most once.
  absl::StatusOr<Address> Serve(const Address& address);

  // The registry is thread-safe.
  prometheus::Registry& registry() { return *registry_; }

 private:
  std::shared_ptr<prometheus::Registry> registry_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

// Sets a gauge, or takes it away if the value is not finite. Not thread-safe.
using GaugeSetter = std::function<void(double)>;

// Owns the time series of one object, such as a worker, and unregisters them when it is destroyed.
// The counters and gauges that it returns are thread-safe and live as long as the group. Adding a
// series is not thread-safe.
class SeriesGroup {
 public:
  // Two groups that exist at the same time must not have a series with the same name and labels.
  explicit SeriesGroup(Metrics& metrics, prometheus::Labels labels = {});
  SeriesGroup(const SeriesGroup&) = delete;
  SeriesGroup& operator=(const SeriesGroup&) = delete;
  ~SeriesGroup();

  // Names get the prefix "landfall_".
  prometheus::Counter& Counter(const std::string& name, const std::string& help,
                               prometheus::Labels labels = {});
  prometheus::Gauge& Gauge(const std::string& name, const std::string& help,
                           prometheus::Labels labels = {});
  // A gauge that is absent while it has no finite value, as it is at first. Do not call the setter
  // after the group has been destroyed.
  GaugeSetter OptionalGauge(const std::string& name, const std::string& help,
                            prometheus::Labels labels = {});

 private:
  template <typename Builder>
  auto& Add(Builder builder, const std::string& name, const std::string& help,
            prometheus::Labels labels);

  prometheus::Registry& registry_;
  prometheus::Labels labels_;
  std::vector<std::function<void()>> removers_;
};

}  // namespace landfall::telemetry

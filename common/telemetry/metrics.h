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

  // Thread-safe.
  prometheus::Registry& registry() { return *registry_; }

 private:
  std::shared_ptr<prometheus::Registry> registry_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

// The series of one thing, such as a worker, which disappear when it does. The references that it
// returns are thread-safe and live as long as it; adding is not thread-safe.
class SeriesGroup {
 public:
  // No two living groups may have the same series.
  explicit SeriesGroup(Metrics& metrics, prometheus::Labels labels = {});
  SeriesGroup(const SeriesGroup&) = delete;
  SeriesGroup& operator=(const SeriesGroup&) = delete;
  ~SeriesGroup();

  // Names get the prefix "landfall_".
  prometheus::Counter& Counter(const std::string& name, const std::string& help,
                               prometheus::Labels labels = {});
  prometheus::Gauge& Gauge(const std::string& name, const std::string& help,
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

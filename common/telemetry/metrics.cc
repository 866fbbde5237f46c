#include "common/telemetry/metrics.h"

#include <prometheus/exposer.h>
#include <prometheus/registry.h>

#include <cmath>
#include <exception>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"

namespace landfall::telemetry {

Metrics::Metrics() : registry_(std::make_shared<prometheus::Registry>()) {}

Metrics::~Metrics() = default;

absl::StatusOr<Address> Metrics::Serve(const Address& address) {
  try {
    exposer_ = std::make_unique<prometheus::Exposer>(address.ToString(), /*num_threads=*/2);
  } catch (const std::exception&) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot serve metrics on ", address.ToString(),
                     ": the port is in use, or the address does not belong to this machine; choose "
                     "another with --metrics"));
  }
  exposer_->RegisterCollectable(registry_);
  return Address{address.host, exposer_->GetListeningPorts().front()};
}

SeriesGroup::SeriesGroup(Metrics& metrics, prometheus::Labels labels)
    : registry_(metrics.registry()), labels_(std::move(labels)) {}

SeriesGroup::~SeriesGroup() {
  for (const auto& remove : removers_) remove();
}

template <typename Builder>
auto& SeriesGroup::Add(Builder builder, const std::string& name, const std::string& help,
                       prometheus::Labels labels) {
  labels.insert(labels_.begin(), labels_.end());
  auto& family = builder.Name("landfall_" + name).Help(help).Register(registry_);
  auto& series = family.Add(labels);
  removers_.emplace_back([&family, &series] { family.Remove(&series); });
  return series;
}

prometheus::Counter& SeriesGroup::Counter(const std::string& name, const std::string& help,
                                          prometheus::Labels labels) {
  return Add(prometheus::BuildCounter(), name, help, std::move(labels));
}

prometheus::Gauge& SeriesGroup::Gauge(const std::string& name, const std::string& help,
                                      prometheus::Labels labels) {
  return Add(prometheus::BuildGauge(), name, help, std::move(labels));
}

GaugeSetter SeriesGroup::OptionalGauge(const std::string& name, const std::string& help,
                                       prometheus::Labels labels) {
  labels.insert(labels_.begin(), labels_.end());
  auto& family = prometheus::BuildGauge().Name("landfall_" + name).Help(help).Register(registry_);
  GaugeSetter set = [&family, labels = std::move(labels)](double value) {
    if (std::isfinite(value)) {
      // A new gauge is made with its value, so that no scrape finds it at 0.
      family.Add(labels, value).Set(value);
    } else if (family.Has(labels)) {
      family.Remove(&family.Add(labels));
    }
  };
  removers_.emplace_back([set] { set(std::numeric_limits<double>::quiet_NaN()); });
  return set;
}

}  // namespace landfall::telemetry

// The little of Cyclone DDS that the drivers need.
#pragma once

#include <dds/dds.h>

#include <array>
#include <functional>
#include <string>

#include "runtime/drivers/base/options.h"

namespace landfall::drivers {

// A participant on one network interface. Its readers and writers are valid while it lives. Every
// method throws drive::BadInput.
class Participant {
 public:
  // Reads the options `interface` and `domain`.
  Participant(const Options& options, int default_domain);
  ~Participant() { dds_delete(domain_); }
  Participant(const Participant&) = delete;
  Participant& operator=(const Participant&) = delete;

  // A best-effort reader hears reliable and best-effort writers alike. It keeps the newest `depth`
  // samples, and none of this participant's own.
  dds_entity_t Reader(const dds_topic_descriptor_t& type, const std::string& topic, int depth);
  // A reliable writer reaches both kinds of reader. It keeps one sample, so it never blocks.
  dds_entity_t Writer(const dds_topic_descriptor_t& type, const std::string& topic);

  // The type name of some writer of `topic` that has been discovered, or "".
  [[nodiscard]] std::string WrittenType(const std::string& topic) const;
  // "on the interface NAME, in DDS domain N", for messages.
  [[nodiscard]] const std::string& place() const { return place_; }

 private:
  dds_entity_t Topic(const dds_topic_descriptor_t& type, const std::string& topic);

  std::string place_;
  dds_entity_t domain_ = 0;
  dds_entity_t participant_ = 0;
};

// Calls `use` with each sample that `reader` holds, oldest first.
template <typename Message, typename Use>
void TakeEach(dds_entity_t reader, Use use) {
  constexpr int kMost = 32;
  std::array<void*, kMost> samples{};
  std::array<dds_sample_info_t, kMost> infos;
  const int count = dds_take(reader, samples.data(), infos.data(), kMost, kMost);
  for (int i = 0; i < count; ++i) {
    if (infos[i].valid_data) use(*static_cast<const Message*>(samples[i]));
  }
  if (count > 0) dds_return_loan(reader, samples.data(), count);
}

// Whether another writer's sample has reached `reader` since the last call.
bool HasHeard(dds_entity_t reader);
bool HasReader(dds_entity_t writer);
// Polls `is_met` for up to `timeout_s`.
bool Await(double timeout_s, const std::function<bool()>& is_met);

}  // namespace landfall::drivers

// Takes the place of Cyclone DDS and of runtime/drivers/dds, so that a driver's link runs with no
// network and never waits. Samples go by their type, whatever the topic. Not thread-safe.
#pragma once

#include <dds/dds.h>

#include <deque>
#include <functional>
#include <map>

namespace landfall::fuzz {

struct FakeDds {
  // Becomes the DDS of the process for as long as it lives.
  FakeDds();
  FakeDds(const FakeDds&) = delete;
  FakeDds& operator=(const FakeDds&) = delete;
  ~FakeDds();

  // The samples that have arrived. Each must stay valid until it has been taken and used.
  std::map<const dds_topic_descriptor_t*, std::deque<void*>> waiting;
  // Is given each sample that the link writes.
  std::function<void(const void*)> on_write;
};

}  // namespace landfall::fuzz

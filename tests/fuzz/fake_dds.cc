#include "tests/fuzz/fake_dds.h"

#include <cstring>

#include "runtime/drivers/dds/participant.h"
#include "runtime/drivers/unitree/dds/switcher.h"

namespace landfall::fuzz {
namespace {

FakeDds* current_dds = nullptr;
// The type of each reader, whose entity is its index plus 1.
std::deque<const dds_topic_descriptor_t*>& ReaderTypes() {
  static auto& types = *new std::deque<const dds_topic_descriptor_t*>();
  return types;
}

}  // namespace

FakeDds::FakeDds() { current_dds = this; }

FakeDds::~FakeDds() {
  current_dds = nullptr;
  ReaderTypes().clear();
}

}  // namespace landfall::fuzz

// As in Cyclone, a null pointer asks for a loan, and any other for a copy.
dds_return_t dds_take(dds_entity_t reader_or_condition, void** buf, dds_sample_info_t* si,
                      size_t /*bufsz*/, uint32_t maxs) {
  if (reader_or_condition <= 0) return DDS_RETCODE_BAD_PARAMETER;
  const dds_topic_descriptor_t* type = landfall::fuzz::ReaderTypes().at(reader_or_condition - 1);
  std::deque<void*>& waiting = landfall::fuzz::current_dds->waiting[type];
  uint32_t count = 0;
  for (; count < maxs && !waiting.empty(); ++count, waiting.pop_front()) {
    si[count].valid_data = true;
    if (buf[count] == nullptr) {
      buf[count] = waiting.front();
    } else {
      std::memcpy(buf[count], waiting.front(), type->m_size);
    }
  }
  return static_cast<dds_return_t>(count);
}

dds_return_t dds_write(dds_entity_t /*writer*/, const void* data) {
  landfall::fuzz::current_dds->on_write(data);
  return DDS_RETCODE_OK;
}

dds_return_t dds_return_loan(dds_entity_t /*entity*/, void** /*buf*/, int32_t /*bufsz*/) {
  return DDS_RETCODE_OK;
}

dds_return_t dds_wait_for_acks(dds_entity_t /*writer*/, dds_duration_t /*timeout*/) {
  return DDS_RETCODE_OK;
}

dds_return_t dds_delete(dds_entity_t /*entity*/) { return DDS_RETCODE_OK; }

namespace landfall::drivers {

Participant::Participant(const Options& /*options*/, int /*default_domain*/) {}

dds_entity_t Participant::Reader(const dds_topic_descriptor_t& type, const std::string& /*topic*/,
                                 int /*depth*/) {
  fuzz::ReaderTypes().push_back(&type);
  return static_cast<dds_entity_t>(fuzz::ReaderTypes().size());
}

dds_entity_t Participant::Writer(const dds_topic_descriptor_t& /*type*/,
                                 const std::string& /*topic*/) {
  return 1;
}

std::string Participant::WrittenType(const std::string& /*topic*/) const {
  const auto& waiting = fuzz::current_dds->waiting;
  return waiting.empty() ? "" : waiting.begin()->first->m_typename;
}

bool HasHeard(dds_entity_t /*reader*/) { return false; }
bool HasReader(dds_entity_t /*writer*/) { return true; }
bool Await(double /*timeout_s*/, const std::function<bool()>& is_met) { return is_met(); }

void unitree::EnsureNoController(Participant& /*participant*/,
                                 const std::function<void(const std::string&)>& check_release) {
  check_release("normal");
}

}  // namespace landfall::drivers

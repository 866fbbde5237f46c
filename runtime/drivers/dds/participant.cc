#include "runtime/drivers/dds/participant.h"

#include <net/if.h>

#include <memory>

#include "common/csv/reader.h"
#include "runtime/drive/error.h"
#include "runtime/drive/timing.h"

namespace landfall::drivers {
namespace {

using drive::BadInput;
using Qos = std::unique_ptr<dds_qos_t, decltype(&dds_delete_qos)>;

constexpr int kHighestDomain = 232;
constexpr double kPollS = 0.002;

dds_entity_t Checked(dds_entity_t entity, const std::string& what) {
  if (entity < 0) throw BadInput("DDS cannot " + what + ": " + dds_strretcode(entity));
  return entity;
}

Qos KeepLast(dds_reliability_kind_t reliability, int depth) {
  Qos qos(dds_create_qos(), dds_delete_qos);
  dds_qset_reliability(qos.get(), reliability, 0);
  dds_qset_history(qos.get(), DDS_HISTORY_KEEP_LAST, depth);
  dds_qset_ignorelocal(qos.get(), DDS_IGNORELOCAL_PARTICIPANT);
  return qos;
}

// The interface is named even where the machine has only one, because DDS would otherwise choose,
// and might command a robot on the laboratory's network.
std::string InterfaceOf(const Options& options) {
  std::vector<std::string> names;
  struct if_nameindex* const all = if_nameindex();
  for (const auto* one = all; one != nullptr && one->if_name != nullptr; ++one)
    names.emplace_back(one->if_name);
  if_freenameindex(all);
  if (!options.Find("interface"))
    throw BadInput(
        "give --option interface=NAME, the network interface that leads to the robot: "
        "one of " +
        Listed(names));
  return options.Word("interface", names);
}

}  // namespace

Participant::Participant(const Options& options, int default_domain) {
  const std::string interface = InterfaceOf(options);
  const int domain = options.Integer("domain", default_domain, 0, kHighestDomain);
  place_ = "on the interface " + interface + ", in DDS domain " + std::to_string(domain);
  const std::string settings =
      "<General><Interfaces><NetworkInterface name=\"" + interface + "\"/></Interfaces></General>";
  domain_ = Checked(dds_create_domain(domain, settings.c_str()), "start " + place_);
  participant_ = Checked(dds_create_participant(domain, nullptr, nullptr), "start " + place_);
}

dds_entity_t Participant::Topic(const dds_topic_descriptor_t& type, const std::string& topic) {
  return Checked(dds_create_topic(participant_, &type, topic.c_str(), nullptr, nullptr),
                 "make the topic " + csv::Shown(topic));
}

dds_entity_t Participant::Reader(const dds_topic_descriptor_t& type, const std::string& topic,
                                 int depth) {
  const Qos qos = KeepLast(DDS_RELIABILITY_BEST_EFFORT, depth);
  return Checked(dds_create_reader(participant_, Topic(type, topic), qos.get(), nullptr),
                 "read " + topic);
}

dds_entity_t Participant::Writer(const dds_topic_descriptor_t& type, const std::string& topic) {
  const Qos qos = KeepLast(DDS_RELIABILITY_RELIABLE, 1);
  return Checked(dds_create_writer(participant_, Topic(type, topic), qos.get(), nullptr),
                 "write " + topic);
}

std::string Participant::WrittenType(const std::string& topic) const {
  const dds_entity_t reader =
      dds_create_reader(participant_, DDS_BUILTIN_TOPIC_DCPSPUBLICATION, nullptr, nullptr);
  std::string type;
  for (bool has_more = true; has_more;) {
    has_more = false;
    TakeEach<dds_builtintopic_endpoint_t>(reader, [&](const dds_builtintopic_endpoint_t& writer) {
      has_more = true;
      if (writer.topic_name == topic) type = writer.type_name;
    });
  }
  dds_delete(reader);
  return type;
}

bool HasHeard(dds_entity_t reader) {
  bool has_heard = false;
  TakeEach<char>(reader, [&has_heard](char /*sample*/) { has_heard = true; });
  return has_heard;
}

bool HasReader(dds_entity_t writer) {
  return dds_get_matched_subscriptions(writer, nullptr, 0) > 0;
}

bool Await(double timeout_s, const std::function<bool()>& is_met) {
  for (const double end_s = drive::Now() + timeout_s; !is_met();
       drive::SleepUntil(drive::Now() + kPollS)) {
    if (drive::Now() > end_s) return false;
  }
  return true;
}

}  // namespace landfall::drivers

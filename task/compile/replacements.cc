#include "task/compile/replacements.h"

#include <algorithm>
#include <set>
#include <string>

#include "common/base/text.h"
#include "task/parameters.h"

namespace landfall::task {
namespace {

using Entries = google::protobuf::RepeatedPtrField<proto::Entry>;

// The name of the randomizer that `entry` replaces, or empty if `all` has no such other entry.
std::string ReplacedBy(const proto::Entry& entry, const Entries& all) {
  const proto::Value* name = FindValue(entry.value(), "replaces");
  const bool is_there = name != nullptr && name->text() != entry.name() &&
                        std::ranges::count(all, name->text(), &proto::Entry::name) > 0;
  return is_there ? name->text() : "";
}

// Whether following `replaces` from `entry` comes back to it.
bool ReplacesItself(const proto::Entry& entry, const Entries& all) {
  std::string next = ReplacedBy(entry, all);
  for (int i = 0; i < all.size() && !next.empty() && next != entry.name(); ++i)
    next = ReplacedBy(*std::ranges::find(all, next, &proto::Entry::name), all);
  return next == entry.name();
}

void Remove(const std::set<std::string>& names, Entries& entries) {
  entries.erase(std::remove_if(entries.begin(), entries.end(),
                               [&](const proto::Entry& one) { return names.contains(one.name()); }),
                entries.end());
}

}  // namespace

absl::Status ApplyReplacements(proto::Experiment& experiment) {
  Entries& all = *experiment.mutable_randomizers();
  std::set<std::string> replaced;
  // Each entry with its sort key: its own index, or the index of the entry that it replaces.
  std::vector<std::pair<ptrdiff_t, proto::Entry>> placed;
  for (const proto::Entry& entry : all) {
    const std::string other = ReplacedBy(entry, all);
    if (ReplacesItself(entry, all)) {
      return config::KeyPath{"randomizers", entry.name(), "replaces"}.Error(
          "names " + Quoted(other) +
          ", which leads back to this randomizer, so none would remain; remove one `replaces`");
    }
    if (!other.empty()) replaced.insert(other);
    const std::string& place = other.empty() ? entry.name() : other;
    placed.emplace_back(std::ranges::find(all, place, &proto::Entry::name) - all.begin(), entry);
  }
  if (replaced.empty()) return absl::OkStatus();
  std::ranges::stable_sort(placed, {}, [](const auto& one) { return one.first; });
  for (int i = 0; i < all.size(); ++i) all[i] = std::move(placed[i].second);
  Remove(replaced, all);

  proto::Curriculum& curriculum = *experiment.mutable_curriculum();
  for (proto::Stage& stage : *curriculum.mutable_stages())
    Remove(replaced, *stage.mutable_ranges());
  for (proto::Track& track : *curriculum.mutable_tracks()) {
    for (proto::Stage& stage : *track.mutable_stages()) Remove(replaced, *stage.mutable_ranges());
  }
  Remove(replaced, *curriculum.mutable_evaluation()->mutable_ranges());
  Remove(replaced, *curriculum.mutable_adr()->mutable_limits());
  return absl::OkStatus();
}

}  // namespace landfall::task

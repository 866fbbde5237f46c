#include "transfer/import/input_layout.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"
#include "common/config/key_error.h"
#include "policy/controller/features.h"

namespace landfall::transfer {
namespace {

using config::KeyPath;

// Trainers clip observations at 100 only to survive a simulation that blows up.
constexpr double kHarmlessClip = 100;

struct InputTerm {
  std::string name;
  // Where its newest frame starts in the observation.
  int start = 0;
  int frames = 1;
  // One for each value of a frame.
  std::vector<double> scales;
};

std::vector<InputTerm> TermsOf(const task::Task& task) {
  const std::vector<int> sizes = policy::FeatureSizes(task.actor.spec);
  std::vector<InputTerm> terms;
  int start = 0;
  for (int i = 0; i < std::ssize(sizes); ++i) {
    const int frames = task.actor.spec.features[i].frames;
    terms.push_back(
        {task.actor.names[i], start, frames, std::vector<double>(sizes[i] / frames, 1)});
    start += sizes[i];
  }
  return terms;
}

std::vector<std::string> NamesOf(const std::vector<InputTerm>& terms) {
  std::vector<std::string> names(terms.size());
  std::ranges::transform(terms, names.begin(), &InputTerm::name);
  return names;
}

absl::Status ReadScales(const proto::Imported& imported, std::vector<InputTerm>& terms) {
  for (const proto::Entry& entry : imported.scales()) {
    const KeyPath path{"imported", "scales", entry.name()};
    const auto term = std::ranges::find(terms, entry.name(), &InputTerm::name);
    if (term == terms.end())
      return path.Error("is not a term of observations.actor; " +
                        Suggest(entry.name(), NamesOf(terms)));
    const auto& items = entry.value().list().items();
    if (entry.value().has_number()) {
      std::ranges::fill(term->scales, entry.value().number());
    } else if (items.size() == std::ssize(term->scales) &&
               std::ranges::all_of(items, &proto::Value::has_number)) {
      std::ranges::transform(items, term->scales.begin(), &proto::Value::number);
    } else {
      return path.Error(absl::StrCat("must be a number, or a list of ", term->scales.size()));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<InputTerm>> InFileOrder(std::vector<InputTerm> terms,
                                                   const std::vector<std::string>& file_terms) {
  // The names that Isaac Lab and mjlab have for our terms.
  static const std::map<std::string_view, std::string_view> kOurNames = {
      {"projected_gravity", "gravity"},
      {"actions", "last_action"},
      {"velocity_commands", "command"}};
  if (file_terms.empty()) return terms;
  const std::vector<std::string> names = NamesOf(terms);
  std::vector<InputTerm> ordered;
  for (const std::string& name : file_terms) {
    auto term = std::ranges::find(terms, name, &InputTerm::name);
    if (term == terms.end() && kOurNames.contains(name))
      term = std::ranges::find(terms, kOurNames.at(name), &InputTerm::name);
    if (term == terms.end()) break;
    ordered.push_back(std::move(*term));
    terms.erase(term);
  }
  if (terms.empty() && ordered.size() == file_terms.size()) return ordered;
  return KeyPath{"observations", "actor"}.Error(
      absl::StrCat("has ", absl::StrJoin(names, ", "), ", and the policy's metadata lists ",
                   PrintableText(absl::StrJoin(file_terms, ", ")),
                   "; give the experiment a term of each of those names, and no other"));
}

// The numbers that the metadata's `entry` has for each term, or none if it lacks the entry.
absl::StatusOr<std::vector<std::vector<double>>> TermNumbers(const OnnxMetadata& metadata,
                                                             const char* entry, size_t terms) {
  std::vector<std::vector<double>> numbers;
  for (const std::string& item : MetadataItems(metadata, entry)) {
    ABSL_ASSIGN_OR_RETURN(numbers.emplace_back(),
                          MetadataNumbers(entry, absl::StrSplit(item, ';')));
  }
  if (numbers.empty() || numbers.size() == terms) return numbers;
  return KeyPath{"observations", "actor"}.Error(absl::StrCat(
      "has ", terms, " terms, and the ", entry, " in the policy's metadata has ", numbers.size()));
}

// Takes the metadata's scales, and refuses a history or a clip that the terms do not have. `terms`
// are in the file's order.
absl::Status ApplyTermMetadata(const OnnxMetadata& metadata, std::vector<InputTerm>& terms) {
  const size_t count = terms.size();
  ABSL_ASSIGN_OR_RETURN(const auto scales, TermNumbers(metadata, "observation_terms_scale", count));
  ABSL_ASSIGN_OR_RETURN(const auto clips, TermNumbers(metadata, "observation_terms_clip", count));
  ABSL_ASSIGN_OR_RETURN(const auto histories,
                        TermNumbers(metadata, "observation_terms_history_length", count));
  for (size_t i = 0; i < count; ++i) {
    InputTerm& term = terms[i];
    const KeyPath path{"observations", "actor", term.name};
    if (!histories.empty() && std::max(1.0, histories[i][0]) != term.frames)
      return path.Error(absl::StrCat("has ", term.frames,
                                     " frames, and the policy's metadata says ",
                                     std::max(1.0, histories[i][0]), "; set its `frames`"));
    const auto is_narrow = [](double bound) { return std::abs(bound) < kHarmlessClip; };
    if (!clips.empty() && std::ranges::any_of(clips[i], is_narrow))
      return path.Error(absl::StrCat("is clipped to ", absl::StrJoin(clips[i], " to "),
                                     " in the policy's metadata; an import cannot clip a term"));
    if (scales.empty()) continue;
    if (scales[i].size() == 1) {
      std::ranges::fill(term.scales, scales[i][0]);
    } else if (scales[i].size() == term.scales.size()) {
      term.scales = scales[i];
    } else {
      return path.Error(absl::StrCat("has ", term.scales.size(),
                                     " values, and the policy's metadata has ", scales[i].size(),
                                     " scales for it"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<InputLayout> InputLayoutOf(const task::Task& task, const OnnxMetadata& metadata) {
  const proto::Imported& imported = task.experiment().imported();
  ABSL_ASSIGN_OR_RETURN(std::vector<InputTerm> terms,
                        InFileOrder(TermsOf(task), MetadataItems(metadata, "observation_names")));
  ABSL_RETURN_IF_ERROR(ApplyTermMetadata(metadata, terms));
  ABSL_RETURN_IF_ERROR(ReadScales(imported, terms));
  const auto [fewest, most] = std::ranges::minmax(terms, {}, &InputTerm::frames);
  if (most.frames > 1 && !imported.has_history())
    return KeyPath{"observations", "actor", most.name}.Error(
        "has several frames, and trainers stack those differently; set imported.history. Isaac Lab "
        "and mjlab have terms_oldest_first, and landfall.make_vec has terms_newest_first");
  const std::string& history = imported.history();
  const bool by_step = history == "steps_oldest_first" || history == "steps_newest_first";
  const bool oldest_first = history == "steps_oldest_first" || history == "terms_oldest_first";
  if (by_step && fewest.frames != most.frames)
    return KeyPath{"imported", "history"}.Error(
        absl::StrCat("needs the same `frames` in every term, but ", fewest.name, " has ",
                     fewest.frames, " and ", most.name, " has ", most.frames));

  InputLayout layout;
  const auto add = [&](const InputTerm& term, int place) {
    const auto size = static_cast<int>(term.scales.size());
    const int age = oldest_first ? term.frames - 1 - place : place;
    for (int i = 0; i < size; ++i) layout.sources.push_back(term.start + age * size + i);
    layout.scales.insert(layout.scales.end(), term.scales.begin(), term.scales.end());
  };
  for (int place = 0; by_step && place < most.frames; ++place) {
    for (const InputTerm& term : terms) add(term, place);
  }
  for (const InputTerm& term : terms) {
    for (int place = 0; !by_step && place < term.frames; ++place) add(term, place);
    layout.terms.push_back(absl::StrCat(term.name, " (", term.frames * term.scales.size(), ")"));
  }
  return layout;
}

}  // namespace landfall::transfer

#include "common/config/removed_terms.h"

#include <map>
#include <span>
#include <vector>

namespace landfall::config {
namespace {

// Maps each section to the key under which a curriculum stage changes that section's terms.
const std::map<std::string, std::string>& StageKeys() {
  static const auto& keys = *new std::map<std::string, std::string>{{"randomizers", "ranges"},
                                                                    {"rewards", "weights"},
                                                                    {"commands", "commands"},
                                                                    {"events", "events"}};
  return keys;
}

std::span<Tree> ItemsOf(Tree* list) { return list != nullptr ? list->children : std::span<Tree>(); }

std::vector<Tree*> StagesOf(Tree& curriculum) {
  std::vector<Tree*> stages = {curriculum.Find("evaluation")};
  for (Tree& stage : ItemsOf(curriculum.Find("stages"))) stages.push_back(&stage);
  for (Tree& track : ItemsOf(curriculum.Find("tracks"))) {
    for (Tree& stage : ItemsOf(track.Find("stages"))) stages.push_back(&stage);
  }
  return stages;
}

void Erase(const std::string& name, const std::string& key, Tree* parent) {
  if (Tree* terms = parent != nullptr ? parent->Find(key) : nullptr)
    std::erase_if(terms->children, [&name](const Tree& term) { return term.key == name; });
}

}  // namespace

void RemovedTerms::Note(const Tree& experiment) {
  for (const auto& [section, stage_key] : StageKeys()) {
    if (const Tree* terms = experiment.Find(section)) {
      for (const Tree& term : terms->children) seen_.emplace(section, term.key);
    }
  }
}

void RemovedTerms::EraseFromCurriculum(Tree& experiment) const {
  Tree* curriculum = experiment.Find("curriculum");
  if (curriculum == nullptr) return;
  const std::vector<Tree*> stages = StagesOf(*curriculum);
  for (const auto& [section, name] : seen_) {
    if (const Tree* terms = experiment.Find(section);
        terms != nullptr && terms->Find(name) != nullptr)
      continue;
    for (Tree* stage : stages) Erase(name, StageKeys().at(section), stage);
    if (section == "randomizers") Erase(name, "limits", curriculum->Find("adr"));
  }
}

}  // namespace landfall::config

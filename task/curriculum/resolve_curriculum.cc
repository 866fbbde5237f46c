#include "task/curriculum/resolve_curriculum.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/config/scalar.h"
#include "common/config/to_yaml.h"

namespace landfall::task {
namespace {

using config::KeyPath;

proto::Range ToProto(Range range) {
  proto::Range out;
  out.set_low(range.low);
  out.set_high(range.high);
  return out;
}

// A track without its stages. Promotion settings that `track` leaves out come from the main
// curriculum.
CurriculumSpec::Track PromotionRulesOf(const proto::Curriculum& main, const proto::Track& track) {
  CurriculumSpec::Track rules;
  rules.set_name(track.name());
  rules.set_after_stage(track.after_stage());
  rules.set_after_samples(track.after_samples());
  rules.set_promote_above(track.has_promote_above() ? track.promote_above() : main.promote_above());
  rules.set_demote_below(track.has_demote_below() ? track.demote_below() : main.demote_below());
  rules.set_window_episodes(track.has_window_episodes() ? track.window_episodes()
                                                        : main.window_episodes());
  rules.set_plateau_episodes(track.has_plateau_episodes() ? track.plateau_episodes()
                                                          : main.plateau_episodes());
  return rules;
}

class Resolver {
 public:
  Resolver(const proto::Curriculum& curriculum, std::span<const Setting> candidates)
      : curriculum_(curriculum), candidates_(candidates) {
    for (const Setting& setting : candidates) {
      if (setting.section == "randomizers") IndexOf(setting);
    }
  }

  absl::StatusOr<CurriculumSpec> Run() && {
    const KeyPath root{"curriculum"};
    ABSL_RETURN_IF_ERROR(AddTrack({}, curriculum_.stages(), root));
    for (int i = 0; i < curriculum_.tracks_size(); ++i) {
      const proto::Track& track = curriculum_.tracks(i);
      ABSL_RETURN_IF_ERROR(CheckTrack(track, root / "tracks" / i));
      ABSL_RETURN_IF_ERROR(AddTrack(track, track.stages(), root / "tracks" / i));
    }
    ABSL_RETURN_IF_ERROR(AddWidenings(root / "adr"));
    owners_.clear();
    ABSL_RETURN_IF_ERROR(
        ReadStage(curriculum_.evaluation(), root / "evaluation", *out_.mutable_evaluation()));
    return std::move(out_);
  }

 private:
  int IndexOf(const Setting& setting) {
    const auto [place, is_new] = indices_.emplace(&setting, indices_.size());
    if (is_new) {
      *out_.add_ranges() = ToProto(setting.first);
      out_.add_keys(KeyPath{setting.section, setting.term, setting.parameter.name}.ToString());
    }
    return place->second;
  }

  // `parameter` is empty for randomizers and rewards, where a stage can change only one parameter
  // of a term.
  absl::StatusOr<const Setting*> Find(const std::string& section, const std::string& term,
                                      const std::string& parameter, const KeyPath& key) const {
    std::set<std::string> terms;
    std::vector<std::string> parameters;
    for (const Setting& setting : candidates_) {
      if (setting.section != section) continue;
      terms.insert(setting.term);
      if (setting.term != term) continue;
      if (parameter.empty() || setting.parameter.name == parameter) return &setting;
      parameters.push_back(setting.parameter.name);
    }
    if (!parameters.empty())
      return key.Error("is not a parameter that a stage can change; " +
                       Suggest(parameter, parameters));
    return key.Error(
        absl::StrCat("is not among the `", section, "`",
                     parameter.empty() ? "" : " with a parameter that a stage can change", "; ",
                     Suggest(term, std::vector(terms.begin(), terms.end()))));
  }

  // Returns the setting's index, and `value` read as a range for it.
  absl::StatusOr<std::pair<int, Range>> Read(const Setting& setting, const proto::Value& value,
                                             const KeyPath& key) {
    const int number = IndexOf(setting);
    if (const auto [owner, is_new] = owners_.emplace(number, owner_); owner->second != owner_)
      return key.Error(
          absl::StrCat("is changed by ", owner->second,
                       " too; only one track, or curriculum.adr, may change a setting"));
    if (setting.parameter.kind == Parameter::Kind::kNumber) {
      ABSL_RETURN_IF_ERROR(sim::ReadNumber(value, key, setting.parameter.limits).status());
    }
    ABSL_ASSIGN_OR_RETURN(const Range range, ReadRange(value, key, setting.parameter.limits));
    return std::pair(number, range);
  }

  absl::Status ReadStage(const proto::Stage& stage, const KeyPath& path,
                         CurriculumSpec::Stage& out) {
    const auto set = [&](const std::string& section, const std::string& term,
                         const std::string& parameter, const proto::Value& value,
                         const KeyPath& key) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const Setting* setting, Find(section, term, parameter, key));
      ABSL_ASSIGN_OR_RETURN(const auto change, Read(*setting, value, key));
      (*out.mutable_changes())[change.first] = ToProto(change.second);
      return absl::OkStatus();
    };
    for (const auto& [section, key, terms] : {std::tuple("randomizers", "ranges", &stage.ranges()),
                                              std::tuple("rewards", "weights", &stage.weights())}) {
      for (const proto::Entry& term : *terms) {
        ABSL_RETURN_IF_ERROR(set(section, term.name(), "", term.value(), path / key / term.name()));
      }
    }
    for (const auto& [section, terms] :
         {std::pair("commands", &stage.commands()), std::pair("events", &stage.events())}) {
      for (const proto::Entry& term : *terms) {
        const KeyPath key = path / section / term.name();
        if (!term.value().has_mapping())
          return key.Error("must be a mapping of parameters, not " + config::ToYaml(term.value()));
        for (const proto::Entry& change : term.value().mapping().entries()) {
          ABSL_RETURN_IF_ERROR(
              set(section, term.name(), change.name(), change.value(), key / change.name()));
        }
      }
    }
    return absl::OkStatus();
  }

  [[nodiscard]] absl::Status CheckTrack(const proto::Track& track, const KeyPath& path) const {
    if (!config::IsName(track.name())) {
      return (path / "name")
          .Error("must be a letter followed by letters, digits and '_', not " +
                 Quoted(track.name()));
    }
    if (std::ranges::count(out_.tracks(), track.name(), &CurriculumSpec::Track::name) > 0)
      return (path / "name").Error(Quoted(track.name()) + " is already the name of another track");
    if (track.after_stage() < curriculum_.stages_size()) return absl::OkStatus();
    return (path / "after_stage")
        .Error(absl::StrCat("is ", track.after_stage(), ", but the last main stage is ",
                            curriculum_.stages_size() - 1));
  }

  absl::Status AddTrack(const proto::Track& wanted,
                        const google::protobuf::RepeatedPtrField<proto::Stage>& stages,
                        const KeyPath& path) {
    if (stages.empty())
      return (path / "stages")
          .Error("must have at least one stage; write [{}] for one that changes nothing");
    CurriculumSpec::Track track = PromotionRulesOf(curriculum_, wanted);
    if (track.demote_below() > track.promote_above()) {
      return (path / "demote_below")
          .Error(absl::StrCat("is ", track.demote_below(), ", above the promote_above of ",
                              track.promote_above()));
    }
    owner_ = (path / "stages").ToString();
    CurriculumSpec::Stage changes;
    for (int i = 0; i < stages.size(); ++i) {
      ABSL_RETURN_IF_ERROR(ReadStage(stages[i], path / "stages" / i, changes));
      *track.add_stages() = changes;
    }
    *out_.add_tracks() = std::move(track);
    return absl::OkStatus();
  }

  absl::Status AddWidenings(const KeyPath& path) {
    const proto::Adr& adr = curriculum_.adr();
    if (adr.narrow_below() > adr.widen_above()) {
      return (path / "narrow_below")
          .Error(absl::StrCat("is ", adr.narrow_below(), ", above the widen_above of ",
                              adr.widen_above()));
    }
    out_.set_widening_steps(adr.steps());
    out_.set_pinned_share(adr.pinned_share());
    owner_ = path.ToString();
    for (const proto::Entry& entry : adr.limits()) {
      const KeyPath key = path / "limits" / entry.name();
      ABSL_ASSIGN_OR_RETURN(const Setting* setting, Find("randomizers", entry.name(), "", key));
      ABSL_ASSIGN_OR_RETURN(const auto read, Read(*setting, entry.value(), key));
      const auto& [number, limits] = read;
      const Range first = setting->first;
      if (limits.low > first.low || limits.high < first.high) {
        return key.Error(absl::StrCat("must contain the randomizer's range, [", first.low, ", ",
                                      first.high, "], but is ", config::ToYaml(entry.value())));
      }
      for (const bool high : {false, true}) {
        if (high ? limits.high == first.high : limits.low == first.low) continue;
        CurriculumSpec::Widening& widening = *out_.add_widenings();
        widening.mutable_bound()->set_setting(number);
        widening.mutable_bound()->set_high(high);
        widening.set_limit(high ? limits.high : limits.low);
      }
    }
    return absl::OkStatus();
  }

  const proto::Curriculum& curriculum_;
  std::span<const Setting> candidates_;
  CurriculumSpec out_;
  std::map<const Setting*, int> indices_;
  // By a setting's index, the key of the track or of `adr` that changes it. `owner_` is the key of
  // the one that is being read.
  std::map<int, std::string> owners_;
  std::string owner_;
};

}  // namespace

absl::StatusOr<CurriculumSpec> ResolveCurriculum(const proto::Curriculum& curriculum,
                                                 std::span<const Setting> candidates) {
  return Resolver(curriculum, candidates).Run();
}

}  // namespace landfall::task

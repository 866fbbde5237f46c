#include "transfer/replay/replay_model.h"

#include <algorithm>
#include <limits>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/config/from_tree.h"

namespace landfall::transfer {
namespace {

bool IsReplayed(const proto::SceneObject& object, const TrackedObjects& tracked) {
  if (tracked.empty() || sim::IsSoft(object) || object.mesh_size() > 1) return false;
  return !object.has_mass_kg() || object.has_parent() ||
         std::ranges::count(tracked, object.name(), &proto::TrackedObject::name) > 0;
}

bool CanBeFitted(const task::Task& task, const task::Randomizer& randomizer,
                 const TrackedObjects& tracked) {
  const auto is_left_out = [&](const std::string& name) {
    const auto& objects = task.experiment().scene().objects();
    const auto found = std::ranges::find(objects, name, &proto::SceneObject::name);
    return found != objects.end() && !IsReplayed(*found, tracked);
  };
  const auto has_only_those = [&](const auto& selection) {
    return !selection.second.empty() && std::ranges::all_of(selection.second, is_left_out);
  };
  return randomizer.apply && randomizer.can_be_fitted &&
         std::ranges::none_of(randomizer.selections, has_only_those);
}

absl::Status AddObjects(const task::Task& task, const TrackedObjects& tracked,
                        proto::Scene& scene) {
  scene = task.experiment().scene();
  auto& objects = *scene.mutable_objects();
  objects.erase(
      std::ranges::remove_if(
          objects, [&](const proto::SceneObject& object) { return !IsReplayed(object, tracked); })
          .begin(),
      objects.end());
  const config::KeyPath key{"rig", "objects"};
  if (task.world.robot.floats())
    return key.Error("needs a robot with a fixed base, since no log says where a floating one is");
  for (int i = 0; i < tracked.size(); ++i) {
    const auto found = std::ranges::find(objects, tracked[i].name(), &proto::SceneObject::name);
    if (found == objects.end() || !found->has_mass_kg() || found->has_parent())
      return (key / i / "name")
          .Error(absl::StrCat(
              "must be one of scene.objects with a mass, one rigid shape and no parent, unlike ",
              Quoted(tracked[i].name())));
    if (std::ranges::count(tracked, tracked[i].pose(), &proto::TrackedObject::pose) > 1)
      return (key / i / "pose").Error("is the same for two objects; give each its own columns");
  }
  return absl::OkStatus();
}

// Returns a copy of the term for each combination of one element from every selection.
std::vector<proto::Entry> Expanded(const proto::Entry& term, const task::Selections& selections) {
  std::vector<proto::Entry> all = {term};
  for (const auto& [parameter, elements] : selections) {
    std::vector<proto::Entry> longer;
    for (const proto::Entry& shorter : all) {
      for (std::string element : elements) {
        proto::Entry& one = longer.emplace_back(shorter);
        ParameterOf(one, parameter).set_text(element);
        std::ranges::replace_if(element, std::not_fn(absl::ascii_isalnum), '_');
        if (elements.size() > 1) absl::StrAppend(one.mutable_name(), "_", element);
        // Names that differed only in punctuation are now equal, so a number tells them apart.
        while (std::ranges::count(longer, one.name(), &proto::Entry::name) > 1)
          absl::StrAppend(one.mutable_name(), "_", longer.size());
      }
    }
    all = std::move(longer);
  }
  for (proto::Entry& one : all) ParameterOf(one, "each").set_flag(false);
  return all;
}

// A replay is deterministic, so a parameter that is drawn from a range, such as a payload's
// position, is set to the middle of that range.
proto::Entry ForReplay(const Unknown& unknown) {
  proto::Entry term = unknown.term;
  for (proto::Entry& parameter : *term.mutable_value()->mutable_mapping()->mutable_entries()) {
    const auto& ends = parameter.value().list().items();
    if (ends.size() == 2 && ends[0].has_number())
      parameter.mutable_value()->set_number((ends[0].number() + ends[1].number()) / 2);
  }
  ParameterOf(term, "range") = RangeValue(unknown.prior);
  ParameterOf(term, "distribution").set_text("uniform");
  return term;
}

}  // namespace

proto::Value& ChildOf(proto::Value& mapping, std::string_view name) {
  auto& entries = *mapping.mutable_mapping()->mutable_entries();
  const auto found = std::ranges::find(entries, name, &proto::Entry::name);
  proto::Entry& entry = found != entries.end() ? *found : *entries.Add();
  entry.set_name(name);
  return *entry.mutable_value();
}

proto::Value RangeValue(task::Range range) {
  proto::Value value;
  for (const double end : {range.low, range.high})
    value.mutable_list()->add_items()->set_number(end);
  return value;
}

int ReplayModel::JointOf(int object) const {
  const mjModel& model = *task->world.model;
  return model.body_jntadr[mj_name2id(&model, mjOBJ_BODY, objects[object].name().c_str())];
}

std::vector<double> ReplayModel::Starts() const {
  std::vector<double> values(unknowns.size());
  std::ranges::transform(unknowns, values.begin(), &Unknown::start);
  return values;
}

std::vector<double> ReplayModel::Nominals() const {
  std::vector<double> values(unknowns.size());
  std::ranges::transform(unknowns, values.begin(), [](const Unknown& unknown) {
    return unknown.nominal.value_or(std::numeric_limits<double>::quiet_NaN());
  });
  return values;
}

std::vector<Unknown> UnknownsOf(const task::Task& task, size_t most_elements,
                                const TrackedObjects& objects) {
  std::vector<Unknown> unknowns;
  for (int i = 0; i < task.experiment().randomizers_size(); ++i) {
    const task::Randomizer& randomizer = task.randomizers[i].term;
    if (!CanBeFitted(task, randomizer, objects)) continue;
    const proto::Entry& whole = task.experiment().randomizers(i);
    const task::Range range = task::WidestRange(task.curriculum_spec, i);
    const std::optional<double> nominal =
        range.low == range.high ? range.low : randomizer.spread.nominal;
    std::vector<proto::Entry> terms = {whole};
    if (randomizer.spread.each && range.low < range.high)
      terms = Expanded(whole, randomizer.selections);
    if (terms.size() > most_elements) terms = {whole};
    const double usual =
        task::TraitsOf(whole).neutral_value().value_or((range.low + range.high) / 2);
    const double start = std::clamp(nominal.value_or(usual), range.low, range.high);
    for (proto::Entry& term : terms)
      unknowns.push_back({std::move(term), whole.name(), range, start, nominal});
  }
  return unknowns;
}

std::vector<std::string> NotFittable(const task::Task& task, const TrackedObjects& objects) {
  std::vector<std::string> names;
  for (const auto& [name, label, randomizer] : task.randomizers) {
    if (!CanBeFitted(task, randomizer, objects)) names.push_back(name);
  }
  return names;
}

absl::StatusOr<ReplayModel> MakeReplayModel(const task::Task& task, std::vector<Unknown> unknowns,
                                            const TrackedObjects& objects) {
  proto::Bundle bundle = task.bundle;
  proto::Experiment& bare = *bundle.mutable_experiment();
  bare.Clear();
  *bare.mutable_robot() = task.experiment().robot();
  *bare.mutable_physics() = task.experiment().physics();
  *bare.mutable_control() = task.experiment().control();
  bare.mutable_curriculum()->add_stages();
  bare.mutable_control()->set_rate_hz(1 / task.world.model->opt.timestep);
  bare.mutable_control()->set_actions("targets");
  // The fit uses finite differences of simulations, which a loose solver tolerance would drown.
  bare.mutable_physics()->set_solver("sparse");
  bare.mutable_physics()->set_solver_tolerance(1e-8);
  const bool is_grounded =
      task.world.robot.floats() && task.experiment().scene().ground() != "none";
  bare.mutable_scene()->set_ground(is_grounded ? "plane" : "none");
  if (!objects.empty()) {
    ABSL_RETURN_IF_ERROR(AddObjects(task, objects, *bare.mutable_scene()));
  }
  proto::Entry& observation = *bare.mutable_observations()->add_actor();
  observation.set_name("last_action");
  observation.mutable_value()->mutable_mapping();
  for (const Unknown& unknown : unknowns) *bare.add_randomizers() = ForReplay(unknown);
  ABSL_ASSIGN_OR_RETURN(auto compiled, task::CompileTask(std::move(bundle)));
  if (compiled->randomizers.size() != unknowns.size())
    return config::KeyPath{"randomizers"}.Error("has a randomizer that replaces a part of another");
  return ReplayModel{std::move(unknowns), std::move(compiled), objects};
}

}  // namespace landfall::transfer

#include "task/compile/task.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "task/compile/engine_choice.h"
#include "task/compile/mesh_choices.h"
#include "task/compile/networks.h"
#include "task/compile/observation_group.h"
#include "task/compile/replacements.h"
#include "task/compile/world.h"
#include "task/curriculum/motion_starts.h"
#include "task/curriculum/resolve_curriculum.h"
#include "task/expression/compile.h"
#include "task/term_context.h"

namespace landfall::task {
namespace {

using config::KeyPath;
using Entries = google::protobuf::RepeatedPtrField<proto::Entry>;

// Checks and completes `entry`, and returns its definition.
template <typename Term>
absl::StatusOr<const Definition<Term>*> Resolve(const Catalog<Term>& catalog, const KeyPath& path,
                                                proto::Entry& entry) {
  std::vector<std::string> types;
  types.reserve(catalog.size());
  for (const Definition<Term>& definition : catalog) types.push_back(definition.type);
  ABSL_ASSIGN_OR_RETURN(const size_t index, FindTermType(entry, path, types));
  ABSL_RETURN_IF_ERROR(CompleteTerm(types[index], catalog[index].parameters, path, entry));
  return &catalog[index];
}

std::optional<double> NumberOf(const proto::Entry& entry, std::string_view name) {
  const proto::Value* value = FindValue(entry.value(), name);
  return value != nullptr ? std::optional(value->number()) : std::nullopt;
}

// `NAME: EXPRESSION` is short for `NAME: {PARAMETER: EXPRESSION}`.
void ExpandShortForm(const char* parameter, proto::Entry& entry) {
  if (!entry.value().has_text() && !entry.value().has_number()) return;
  const proto::Value text = entry.value();
  proto::Entry& value = *entry.mutable_value()->mutable_mapping()->add_entries();
  value.set_name(parameter);
  *value.mutable_value() = text;
}

// Gravity and the timestep are often asked for, so their errors explain what to randomize instead.
absl::Status RefuseFixedQuantities(const proto::Entry& entry, const KeyPath& path) {
  const std::string type = TypeOf(entry);
  if (type.starts_with("gravity")) {
    return path.Error(
        "gravity cannot be randomized, since it varies by only half a percent on Earth; use "
        "imu_misalignment_rad for a tilted IMU, or force_n for a slope");
  }
  if (type.starts_with("timestep")) {
    return path.Error(
        "the timestep cannot be randomized, since it is a setting of the simulator and not a "
        "property of the robot; use jitter_ms for uneven timing");
  }
  return absl::OkStatus();
}

class Compiler {
 public:
  explicit Compiler(Task& task) : task_(task), experiment_(*task.bundle.mutable_experiment()) {}

  // The order matters, because later terms refer to the randomizers' draws, the commands, the
  // variables and the signals.
  absl::Status Run() {
    experiment_.clear_warm_start();
    experiment_.clear_rig();
    ABSL_RETURN_IF_ERROR(ApplyReplacements(experiment_));
    AddMeshChoices(experiment_);
    ABSL_RETURN_IF_ERROR(BuildWorld({}, task_));
    table_.action_size = BareController().action_size();
    table_.episode_s = task_.episode_steps * task_.world.period_s();
    ABSL_RETURN_IF_ERROR(ResolveCurriculum());
    ABSL_RETURN_IF_ERROR(BindRandomizers());
    if (!task_.world.edits.empty()) {
      ABSL_RETURN_IF_ERROR(BuildWorld(std::exchange(task_.world, {}).edits, task_));
      ABSL_RETURN_IF_ERROR(BindRandomizers());
    }
    task_.world.patch.AddDerived(*task_.world.model);
    for (const proto::Entry& term : experiment_.randomizers())
      table_.randomizers.push_back(term.name());
    for (const proto::Entry& term : experiment_.terminations())
      table_.terminations.push_back(term.name());
    table_.motion = task_.motion;
    ABSL_RETURN_IF_ERROR(FindSymmetry());
    ABSL_RETURN_IF_ERROR(BindCommands());
    ABSL_RETURN_IF_ERROR(DeclareVariables());
    ABSL_RETURN_IF_ERROR(BindSignals());
    ABSL_RETURN_IF_ERROR(BindVariables());
    ABSL_ASSIGN_OR_RETURN(task_.events,
                          Bind(EventTerms(), {"events"}, *experiment_.mutable_events()));
    ABSL_RETURN_IF_ERROR(BindConditions("commands", experiment_.commands(), task_.commands));
    ABSL_RETURN_IF_ERROR(BindConditions("events", experiment_.events(), task_.events));
    proto::Observations& observations = *experiment_.mutable_observations();
    ABSL_ASSIGN_OR_RETURN(task_.actor, BindObservations("actor", *observations.mutable_actor()));
    ABSL_ASSIGN_OR_RETURN(task_.critic, BindObservations("critic", *observations.mutable_critic()));
    ABSL_RETURN_IF_ERROR(CheckImages());
    ABSL_ASSIGN_OR_RETURN(task_.demonstrations, ReadDemonstrations(task_.bundle, task_.actor.spec));
    ABSL_RETURN_IF_ERROR(BindSensors());
    ABSL_RETURN_IF_ERROR(BindRewards());
    ABSL_RETURN_IF_ERROR(BindTerminations());
    ABSL_RETURN_IF_ERROR(BindMeasures());
    return ChooseEngine(task_);
  }

 private:
  template <typename Term>
  absl::StatusOr<std::vector<Bound<Term>>> Bind(const Catalog<Term>& catalog,
                                                const KeyPath& section, Entries& entries) {
    std::vector<Bound<Term>> terms;
    for (proto::Entry& entry : entries) {
      const KeyPath path = section / entry.name();
      ABSL_ASSIGN_OR_RETURN(const Definition<Term>* definition, Resolve(catalog, path, entry));
      TermContext context(entry, path, definition->parameters, task_.world, task_.programs, table_);
      if constexpr (std::is_same_v<Term, Randomizer>) {
        context.widest_range = WidestRange(task_.curriculum_spec, static_cast<int>(terms.size()));
      }
      terms.push_back({entry.name(), Random::Label(path.ToString()), definition->bind(context)});
      ABSL_RETURN_IF_ERROR(context.status());
      if constexpr (std::is_same_v<Term, Randomizer>) {
        terms.back().term.selections = context.selections();
      }
    }
    return terms;
  }

  // The controller's description, without any inputs or features yet.
  [[nodiscard]] policy::ControllerSpec BareController() const {
    const sim::Robot& robot = task_.world.robot;
    return {.period_s = task_.world.period_s(),
            .action_clip = static_cast<float>(experiment_.control().action_clip()),
            .joints = robot.Outputs(),
            .tool = robot.chain,
            .steps = robot.steps};
  }

  template <typename Term>
  static absl::Status AddSettings(const Catalog<Term>& catalog, const std::string& section,
                                  Entries& entries, std::vector<Setting>& settings) {
    for (proto::Entry& entry : entries) {
      const KeyPath path{section, entry.name()};
      ABSL_ASSIGN_OR_RETURN(const Definition<Term>* definition, Resolve(catalog, path, entry));
      for (const Parameter& parameter : definition->parameters) {
        if (!parameter.staged) continue;
        settings.push_back({section, entry.name(), parameter,
                            *ReadRange(*FindValue(entry.value(), parameter.name), path, {})});
      }
    }
    return absl::OkStatus();
  }

  absl::Status ResolveCurriculum() {
    for (const proto::Entry& entry : experiment_.randomizers()) {
      ABSL_RETURN_IF_ERROR(RefuseFixedQuantities(entry, {"randomizers", entry.name()}));
    }
    std::vector<Setting> all;
    ABSL_RETURN_IF_ERROR(
        AddSettings(RandomizerTerms(), "randomizers", *experiment_.mutable_randomizers(), all));
    ABSL_RETURN_IF_ERROR(
        AddSettings(RewardTerms(), "rewards", *experiment_.mutable_rewards(), all));
    ABSL_RETURN_IF_ERROR(
        AddSettings(CommandTerms(), "commands", *experiment_.mutable_commands(), all));
    ABSL_RETURN_IF_ERROR(AddSettings(EventTerms(), "events", *experiment_.mutable_events(), all));
    ABSL_ASSIGN_OR_RETURN(task_.curriculum_spec,
                          task::ResolveCurriculum(experiment_.curriculum(), all));
    if (task_.motion) {
      *task_.curriculum_spec.mutable_motion() =
          MotionBins(experiment_.motion(), task_.motion->clip_steps(), task_.world.period_s());
    }
    const int randomizers = experiment_.randomizers_size();
    for (int i = randomizers; i < task_.curriculum_spec.keys_size(); ++i)
      table_.staged[task_.curriculum_spec.keys(i)] = i - randomizers;
    return absl::OkStatus();
  }

  // An optional interval in control steps, which is at least 1, or 0 if it is left out.
  [[nodiscard]] int StepsOf(const proto::Entry& entry, std::string_view name) const {
    const std::optional<double> interval_s = NumberOf(entry, name);
    return interval_s
               ? std::max(1, static_cast<int>(std::lround(*interval_s / task_.world.period_s())))
               : 0;
  }

  absl::Status BindRandomizers() {
    const KeyPath section{"randomizers"};
    ABSL_ASSIGN_OR_RETURN(task_.randomizers,
                          Bind(RandomizerTerms(), section, *experiment_.mutable_randomizers()));
    for (int i = 0; i < experiment_.randomizers_size(); ++i) {
      const proto::Entry& entry = experiment_.randomizers(i);
      Randomizer& randomizer = task_.randomizers[i].term;
      const std::string& name = FindValue(entry.value(), "distribution")->text();
      randomizer.spread.distribution = static_cast<Distribution>(
          std::ranges::find(kDistributionNames, name) - kDistributionNames.begin());
      if (randomizer.spread.distribution == Distribution::kLogUniform &&
          WidestRange(task_.curriculum_spec, i).low <= 0) {
        return (section / entry.name() / "distribution")
            .Error(absl::StrCat(
                "log_uniform needs a range above 0 in every stage, but this one goes down to ",
                WidestRange(task_.curriculum_spec, i).low));
      }
      const proto::Value* each = FindValue(entry.value(), "each");
      randomizer.spread.each = each != nullptr && each->flag();
      if (const proto::Value* nominal = FindValue(entry.value(), "nominal"))
        randomizer.spread.nominal = nominal->number();
      randomizer.redraw_steps = StepsOf(entry, "redraw_s");
      if (randomizer.redraw_steps > 0) randomizer.can_be_fitted = false;
      if (randomizer.disturb) task_.world.is_disturbed = true;
    }
    return absl::OkStatus();
  }

  absl::Status FindSymmetry() {
    if (!experiment_.network().symmetric()) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(
        table_.symmetry,
        sim::FindSymmetry(experiment_.robot().mirror(), *task_.world.model, task_.world.robot));
    task_.action_mirror = table_.symmetry.joints;
    return absl::OkStatus();
  }

  absl::Status BindCommands() {
    ABSL_ASSIGN_OR_RETURN(task_.commands,
                          Bind(CommandTerms(), {"commands"}, *experiment_.mutable_commands()));
    for (int i = 0; i < experiment_.commands_size(); ++i) {
      Command& command = task_.commands[i].term;
      command.interval_steps = StepsOf(experiment_.commands(i), "interval_s");
      table_.commands.push_back({task_.commands[i].name, TypeOf(experiment_.commands(i)),
                                 table_.command_size, command.size});
      table_.command_size += command.size;
      absl::StrAppend(&table_.command_meaning, i > 0 ? "; " : "", command.meaning);
      table_.command_mirror.Append(command.mirror);
    }
    if (table_.command_mirror.size() != table_.command_size) table_.command_mirror = {};
    return absl::OkStatus();
  }

  // Signals may read variables and variables may read signals, so the variables' sizes come first.
  absl::Status DeclareVariables() {
    const Definition<Variable> definition = VariableTerm();
    size_t start = 0;
    for (proto::Entry& entry : *experiment_.mutable_variables()) {
      const KeyPath path{"variables", entry.name()};
      if (std::ranges::count(expression::ReservedNames(), entry.name()) > 0)
        return path.Error("is the name of something built in; give the variable another name");
      ExpandShortForm("update", entry);
      if (FindValue(entry.value(), "type") != nullptr) {
        ABSL_RETURN_IF_ERROR(FindTermType(entry, path, {&definition.type, 1}).status());
      }
      ABSL_RETURN_IF_ERROR(CompleteTerm(definition.type, definition.parameters, path, entry));
      const auto size = static_cast<size_t>(NumberOf(entry, "size").value_or(1));
      table_.variables.push_back({entry.name(), std::exchange(start, start + size), size});
    }
    return absl::OkStatus();
  }

  absl::Status BindVariables() {
    ABSL_ASSIGN_OR_RETURN(task_.variables, Bind(Catalog<Variable>{VariableTerm()}, {"variables"},
                                                *experiment_.mutable_variables()));
    return absl::OkStatus();
  }

  // A command's condition may read signals, which in turn read the commands, so it is bound later.
  template <typename Term>
  absl::Status BindConditions(const std::string& section, const Entries& entries,
                              std::vector<Bound<Term>>& terms) {
    const Parameter when{.name = "when", .kind = Parameter::Kind::kText};
    for (int i = 0; i < entries.size(); ++i) {
      TermContext context(entries[i], {section, entries[i].name()}, {&when, 1}, task_.world,
                          task_.programs, table_);
      if (context.Has(when.name))
        terms[i].term.when = expression::CompileCondition(context, when.name);
      ABSL_RETURN_IF_ERROR(context.status());
    }
    return absl::OkStatus();
  }

  // Signals are bound one by one, because each may name those before it.
  absl::Status BindSignals() {
    const Catalog<Signal> catalog = SignalTerms();
    std::vector<std::string> taken = expression::ReservedNames();
    taken.insert(taken.end(), {"tool", "tool_target", "origin", "action"});
    for (const Definition<Observation>& builtin : ObservationTerms()) taken.push_back(builtin.type);
    // A run that release 0.1 stored may have a signal with one of these names, which hides ours.
    std::erase_if(taken, [](const std::string& name) {
      return name.starts_with("motion_") || name == "wrap_angle" || name == "heading_of" ||
             name == "nearness" || name == "joint_sin_cos" || name == "surface_distance";
    });
    for (proto::Entry& entry : *experiment_.mutable_signals()) {
      const KeyPath path{"signals", entry.name()};
      if (std::ranges::count(taken, entry.name()) > 0)
        return path.Error("is the name of something built in; give the signal another name");
      if (std::ranges::count(table_.variables, entry.name(), &SignalTable::VariableSlice::name) > 0)
        return path.Error("is the name of a variable; give the signal another name");
      ExpandShortForm("value", entry);
      const Definition<Signal>* definition = &catalog.front();
      const bool is_expression = TypeOfSignal(entry) == definition->type;
      if (is_expression) {
        ABSL_RETURN_IF_ERROR(CompleteTerm(definition->type, definition->parameters, path, entry));
      } else {
        ABSL_ASSIGN_OR_RETURN(definition, Resolve(catalog, path, entry));
      }
      TermContext context(entry, path, definition->parameters, task_.world, task_.programs, table_);
      named_signals_.push_back(definition->bind(context));
      ABSL_RETURN_IF_ERROR(context.status());
      table_.signals.push_back(
          {entry.name(), is_expression ? context.Text("value") : "", named_signals_.back()});
    }
    return absl::OkStatus();
  }

  absl::StatusOr<ObservationGroup> BindObservations(const std::string& name, Entries& entries) {
    const KeyPath section{"observations", name};
    ABSL_ASSIGN_OR_RETURN(auto terms, Bind(ObservationTerms(named_signals_), section, entries));
    const auto alternates = [](const Bound<Observation>& bound) {
      const Mirror& mirror = bound.term.mirror;
      return bound.term.feature.frequency_hz > 0 && !mirror.empty() && mirror.signs[0] < 0;
    };
    if (experiment_.network().symmetric() && std::ranges::any_of(terms, alternates))
      table_.sides_alternate = true;
    policy::ControllerSpec controller = BareController();
    if (task_.motion) {
      controller.motion = task_.motion->for_controller;
      controller.motion.offsets_targets = experiment_.control().actions() == "motion_offsets";
    }
    return GroupObservations(std::move(terms), section, std::move(controller),
                             experiment_.network().symmetric(),
                             name == "critic" ? &task_.actor : nullptr);
  }

  [[nodiscard]] absl::Status CheckImages() const {
    if (PixelInputs(task_.actor.spec) == task_.observation_size())
      return KeyPath{"observations"}.Error(
          "has only images, which the critic cannot read; add a term that is not an image under "
          "`observations.critic`");
    return CheckConvolutions(experiment_.network(), task_.actor.spec);
  }

  // A robot's file lists all of its sensors, so a sensor that this actor does not read is not an
  // error.
  absl::Status BindSensors() {
    ABSL_ASSIGN_OR_RETURN(const auto sensors, Bind(SensorTerms(named_signals_), {"sensors"},
                                                   *experiment_.mutable_sensors()));
    AttachSensors(sensors, experiment_, task_.world, task_.actor);
    return absl::OkStatus();
  }

  absl::Status BindRewards() {
    const Catalog<Reward> catalog = RewardTerms();
    ABSL_ASSIGN_OR_RETURN(const auto rewards,
                          Bind(catalog, {"rewards"}, *experiment_.mutable_rewards()));
    for (int i = 0; i < experiment_.rewards_size(); ++i) {
      const auto& [name, label, reward] = rewards[i];
      const proto::Entry& entry = experiment_.rewards(i);
      const double weight = NumberOf(entry, "weight").value_or(0);
      const RewardTraits traits =
          std::ranges::find(catalog, TypeOf(entry), &Definition<Reward>::type)->traits;
      task_.rewards.push_back(
          {name,
           label,
           {table_.StagedAt({"rewards", name, "weight"}, {weight, weight}), reward, traits}});
    }
    return absl::OkStatus();
  }

  absl::Status BindTerminations() {
    ABSL_ASSIGN_OR_RETURN(const auto terminations, Bind(TerminationTerms(), {"terminations"},
                                                        *experiment_.mutable_terminations()));
    for (int i = 0; i < experiment_.terminations_size(); ++i) {
      const auto& [name, label, holds] = terminations[i];
      task_.terminations.push_back(
          {name,
           label,
           {holds, FindValue(experiment_.terminations(i).value(), "may_succeed")->flag()}});
    }
    return absl::OkStatus();
  }

  absl::Status BindMeasures() {
    ABSL_ASSIGN_OR_RETURN(const auto limited,
                          Bind(SuccessTerms(), {"success"}, *experiment_.mutable_success()));
    for (int i = 0; i < experiment_.success_size(); ++i) {
      const auto& [name, label, measure] = limited[i];
      const std::optional<double> below = NumberOf(experiment_.success(i), "below");
      const std::optional<double> above = NumberOf(experiment_.success(i), "above");
      if (!below && !above)
        return KeyPath{"success", name, "below"}.Error(
            "is missing; give the measure a limit, `below` or `above`");
      if (below && above && *above >= *below) {
        return KeyPath{"success", name, "above"}.Error(
            absl::StrCat("is ", *above, ", so no episode could also be below ", *below,
                         "; it must be less than `below`"));
      }
      task_.measures.push_back({name, label, {measure, below, above}});
    }
    ABSL_ASSIGN_OR_RETURN(const auto others,
                          Bind(MeasureTerms(), {"measures"}, *experiment_.mutable_measures()));
    for (const auto& [name, label, measure] : others) {
      if (std::ranges::find(limited, name, &Bound<Measure>::name) != limited.end()) {
        return KeyPath{"measures", name}.Error(
            "is also under `success`, which reports it already; remove it from `measures`, or "
            "rename it");
      }
      task_.measures.push_back({name, label, {measure}});
    }
    return absl::OkStatus();
  }

  Task& task_;
  proto::Experiment& experiment_;
  SignalTable table_;
  std::vector<Signal> named_signals_;
};

}  // namespace

int Task::command_size() const {
  int size = 0;
  for (const Bound<Command>& command : commands) size += command.term.size;
  return size;
}

size_t Task::variable_size() const {
  size_t size = 0;
  for (const Bound<Variable>& variable : variables) size += variable.term.size;
  return size;
}

std::vector<std::string> Task::MeasureChannels() const {
  std::vector<std::string> names;
  for (const auto& [name, label, limited] : measures) {
    for (const std::string& channel : limited.measure.channels)
      names.push_back(absl::StrCat(name, channel.empty() ? "" : ".", channel));
  }
  return names;
}

absl::StatusOr<std::shared_ptr<const Task>> CompileTask(proto::Bundle bundle) {
  auto task = std::make_shared<Task>(std::move(bundle));
  ABSL_RETURN_IF_ERROR(Compiler(*task).Run());
  return task;
}

}  // namespace landfall::task

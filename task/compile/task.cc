#include "task/compile/task.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/model.h"
#include "task/compile/engine_choice.h"
#include "task/compile/networks.h"
#include "task/compile/observation_group.h"
#include "task/compile/replacements.h"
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

double NumberOf(const proto::Entry& entry, std::string_view name) {
  return FindValue(entry.value(), name)->number();
}

std::string TypeOfSignal(const proto::Entry& entry) {
  return FindValue(entry.value(), "type") != nullptr ? TypeOf(entry) : "expression";
}

// Returns false for an unknown type, which is refused later, when the signal is bound.
bool IsCamera(const std::string& type) {
  return std::ranges::any_of(SignalTerms(), [&type](const Definition<Signal>& one) {
    return one.type == type && one.traits.is_camera;
  });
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

  // The order matters, because later terms refer to the randomizers' draws and to the commands.
  absl::Status Run() {
    experiment_.clear_warm_start();
    experiment_.clear_rig();
    ABSL_RETURN_IF_ERROR(ApplyReplacements(experiment_));
    ABSL_RETURN_IF_ERROR(BuildWorld({}));
    ABSL_RETURN_IF_ERROR(ResolveCurriculum());
    ABSL_RETURN_IF_ERROR(BindRandomizers());
    if (!task_.world.edits.empty()) {
      ABSL_RETURN_IF_ERROR(BuildWorld(std::exchange(task_.world, {}).edits));
      ABSL_RETURN_IF_ERROR(BindRandomizers());
    }
    task_.world.patch.AddDerived(*task_.world.model);
    for (const proto::Entry& term : experiment_.randomizers())
      table_.randomizers.push_back(term.name());
    ABSL_RETURN_IF_ERROR(FindSymmetry());
    ABSL_RETURN_IF_ERROR(BindCommands());
    ABSL_RETURN_IF_ERROR(BindSignals());
    ABSL_ASSIGN_OR_RETURN(task_.events,
                          Bind(EventTerms(), {"events"}, *experiment_.mutable_events()));
    proto::Observations& observations = *experiment_.mutable_observations();
    ABSL_ASSIGN_OR_RETURN(task_.actor, BindObservations("actor", *observations.mutable_actor()));
    ABSL_ASSIGN_OR_RETURN(task_.critic, BindObservations("critic", *observations.mutable_critic()));
    ABSL_RETURN_IF_ERROR(CheckImages());
    ABSL_ASSIGN_OR_RETURN(task_.demonstrations, ReadDemonstrations(task_.bundle, task_.actor.spec));
    ABSL_RETURN_IF_ERROR(BindSensors());
    ABSL_RETURN_IF_ERROR(BindRewards());
    ABSL_ASSIGN_OR_RETURN(task_.terminations, Bind(TerminationTerms(), {"terminations"},
                                                   *experiment_.mutable_terminations()));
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

  absl::Status BuildWorld(std::span<const sim::ModelEdit> edits) {
    const double period_ms = 1000 / experiment_.control().rate_hz();
    const double timestep_ms = experiment_.physics().timestep_ms();
    const double substeps = std::max(1.0, std::round(period_ms / timestep_ms));
    // The tolerance accepts a third of a millisecond written with four digits.
    if (std::abs(substeps * timestep_ms / period_ms - 1) > 1e-3) {
      return KeyPath{"physics", "timestep_ms"}.Error(absl::StrCat(
          NumberText(timestep_ms), " does not divide the period of control.rate_hz, ", period_ms,
          " ms; the nearest timestep that does is ", period_ms / substeps, " ms"));
    }
    sim::World& world = task_.world;
    ABSL_ASSIGN_OR_RETURN(world.model, sim::CompileModel(task_.bundle, edits));
    world.model->opt.timestep = period_ms / substeps / 1000;
    ABSL_ASSIGN_OR_RETURN(world.robot, sim::ResolveRobot(experiment_, *world.model));
    world.solver = experiment_.physics().solver() == "sparse" ? sim::SolverKind::kSparse
                                                              : sim::SolverKind::kMujoco;
    world.substeps = static_cast<int>(substeps);
    world.divergence_speed = experiment_.physics().divergence_speed();
    for (const std::string_view name : sim::kChannelNames)
      world.channels.push_back({.name = std::string(name)});
    for (const proto::Entry& signal : experiment_.signals()) {
      const proto::Value* measurable = FindValue(signal.value(), "measurable");
      const std::string type = TypeOfSignal(signal);
      if (type != "expression" || (measurable != nullptr && measurable->flag()))
        world.channels.push_back({.name = signal.name(), .is_camera = IsCamera(type)});
    }
    table_.action_size = BareController().action_size();
    task_.episode_steps =
        static_cast<int>(std::lround(experiment_.episode().length_s() / world.period_s()));
    table_.episode_s = task_.episode_steps * world.period_s();
    if (task_.episode_steps > 0) return absl::OkStatus();
    return KeyPath{"episode", "length_s"}.Error(
        absl::StrCat(NumberText(experiment_.episode().length_s()),
                     " is shorter than one control step, ", world.period_s(), " s"));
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
    const int randomizers = experiment_.randomizers_size();
    for (int i = randomizers; i < task_.curriculum_spec.keys_size(); ++i)
      table_.staged[task_.curriculum_spec.keys(i)] = i - randomizers;
    return absl::OkStatus();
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
      if (const proto::Value* interval = FindValue(entry.value(), "redraw_s")) {
        randomizer.redraw_steps = static_cast<int>(
            std::max(1L, std::lround(interval->number() / task_.world.period_s())));
        randomizer.can_be_fitted = false;
      }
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
      const Command& command = task_.commands[i].term;
      table_.commands.push_back({task_.commands[i].name, TypeOf(experiment_.commands(i)),
                                 table_.command_size, command.size});
      table_.command_size += command.size;
      absl::StrAppend(&table_.command_meaning, i > 0 ? "; " : "", command.meaning);
      table_.command_mirror.Append(command.mirror);
    }
    if (table_.command_mirror.size() != table_.command_size) table_.command_mirror = {};
    return absl::OkStatus();
  }

  // Signals are bound one by one, because each may name those before it.
  absl::Status BindSignals() {
    const Catalog<Signal> catalog = SignalTerms();
    std::vector<std::string> taken = expression::ReservedNames();
    taken.insert(taken.end(), {"tool", "tool_target", "origin", "action"});
    for (const Definition<Observation>& builtin : ObservationTerms()) taken.push_back(builtin.type);
    for (proto::Entry& entry : *experiment_.mutable_signals()) {
      const KeyPath path{"signals", entry.name()};
      if (std::ranges::count(taken, entry.name()) > 0)
        return path.Error("is the name of something built in; give the signal another name");
      if (entry.value().has_text() || entry.value().has_number()) {
        const proto::Value text = entry.value();
        proto::Entry& value = *entry.mutable_value()->mutable_mapping()->add_entries();
        value.set_name("value");
        *value.mutable_value() = text;
      }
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
    return GroupObservations(std::move(terms), section, BareController(),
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
    ABSL_ASSIGN_OR_RETURN(const auto rewards,
                          Bind(RewardTerms(), {"rewards"}, *experiment_.mutable_rewards()));
    for (int i = 0; i < experiment_.rewards_size(); ++i) {
      const auto& [name, label, reward] = rewards[i];
      const double weight = NumberOf(experiment_.rewards(i), "weight");
      task_.rewards.push_back(
          {name, label, {table_.StagedAt({"rewards", name, "weight"}, {weight, weight}), reward}});
    }
    return absl::OkStatus();
  }

  absl::Status BindMeasures() {
    ABSL_ASSIGN_OR_RETURN(const auto limited,
                          Bind(SuccessTerms(), {"success"}, *experiment_.mutable_success()));
    for (int i = 0; i < experiment_.success_size(); ++i) {
      const auto& [name, label, measure] = limited[i];
      task_.measures.push_back({name, label, {measure, NumberOf(experiment_.success(i), "below")}});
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

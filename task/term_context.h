#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "common/config/key_error.h"
#include "sim/engine/world.h"
#include "sim/model/names.h"
#include "sim/model/symmetry.h"
#include "task/expression/program.h"
#include "task/motion/motion.h"
#include "task/parameters.h"
#include "task/term.h"

namespace landfall::task {

// The commands, signals and other values of the terms bound so far, which later terms may read.
struct SignalTable {
  [[nodiscard]] Staged StagedAt(const config::KeyPath& key, Range fixed) const {
    const auto found = staged.find(key.ToString());
    return {fixed, found == staged.end() ? -1 : found->second};
  }

  struct CommandSlice {
    std::string name;
    std::string type;
    // Where the term's values lie in View::command.
    int start;
    int size;
  };
  struct NamedSignal {
    std::string name;
    // The signal's formula, or empty if the signal is not an expression.
    std::string text;
    Signal signal;
  };

  struct VariableSlice {
    std::string name;
    // Where the variable's values lie in View::variables.
    size_t start;
    size_t size;
  };

  std::vector<VariableSlice> variables;
  std::vector<std::string> terminations;
  // Null unless the experiment has a motion clip.
  std::shared_ptr<const Motion> motion;
  // The readings of a frame in each row of the clip, by the frame's type and id. Terms share them.
  mutable std::map<std::pair<int, int>, std::shared_ptr<const std::vector<sim::FrameReading>>>
      motion_tracks;
  std::vector<CommandSlice> commands;
  int command_size = 0;
  std::string command_meaning;
  Mirror command_mirror;
  // Empty unless the networks are symmetric.
  sim::Symmetry symmetry;
  // Whether symmetric networks read a clock that puts left and right half a cycle apart.
  bool sides_alternate = false;
  std::vector<std::string> randomizers;
  int action_size = 0;
  double episode_s = 0;
  std::vector<NamedSignal> signals;
  // Maps the key of each parameter that a stage changes to its index in an episode's settings.
  std::map<std::string, int> staged;
};

// What a term's definition sees while it is bound: its parameters, already checked and completed,
// and the world. The first error is kept in status() and the caller then discards the term, so
// definitions need no error handling. After an error, the methods still return values of the right
// size.
class TermContext {
 public:
  TermContext(const proto::Entry& term, config::KeyPath path, std::span<const Parameter> parameters,
              sim::World& world, expression::Programs& programs, const SignalTable& table);

  // Only an optional parameter can be absent.
  [[nodiscard]] bool Has(std::string_view name) const {
    return FindValue(term_.value(), name) != nullptr;
  }
  [[nodiscard]] double Number(std::string_view name) const;
  // Reads a number, and records an error unless it is whole.
  int Count(std::string_view name);
  [[nodiscard]] Range Interval(std::string_view name) const;
  [[nodiscard]] Staged StagedValue(std::string_view name) const;
  [[nodiscard]] std::string Text(std::string_view name) const;
  [[nodiscard]] bool Flag(std::string_view name) const { return ValueOf(name).flag(); }
  [[nodiscard]] std::vector<std::pair<double, double>> Pairs(std::string_view name) const;
  [[nodiscard]] std::array<double, 3> Vector(std::string_view name) const;
  // The items of a list, or an empty vector if the value is not a list.
  [[nodiscard]] std::vector<double> Numbers(std::string_view name) const;
  [[nodiscard]] bool IsEmptyList(std::string_view name) const;
  // Returns the indices in `among` that the parameter's names and patterns match. Records an error
  // if there are none.
  std::vector<int> Select(std::string_view name, const sim::NameSet& among);
  std::vector<int> Select(std::string_view name, mjtObj type);
  // Records the elements that a term acts on, where they differ from what Select returned.
  void NoteSelection(std::string_view name, const sim::NameSet& among, std::span<const int> chosen);
  [[nodiscard]] const Selections& selections() const { return selections_; }
  // Returns one number for each name in `among`. Names that the parameter leaves out get
  // `otherwise`; if that is NaN, leaving one out is an error.
  std::vector<double> Assign(std::string_view name, const sim::NameSet& among, double otherwise);

  // Returns the index in View::command at which the command term of this type starts. Records an
  // error if the experiment has no such term.
  int RequireCommand(std::string_view type);
  sim::NameSet RequireFeet();
  // Records `otherwise` as an error of the whole term, unless `condition` holds.
  void Require(bool condition, std::string_view otherwise);
  // Records an error of one parameter.
  void Reject(std::string_view name, std::string_view message);
  // Finds a site, a body or a geom by name, or the robot's `tool`. The error names no key.
  [[nodiscard]] absl::StatusOr<sim::Frame> FindFrame(const std::string& frame) const;
  // The frame that a text parameter names.
  sim::Frame Frame(std::string_view name);

  // The world is mutable, so that a term can request the readings and model arrays that it needs.
  [[nodiscard]] sim::World& world() const { return world_; }
  [[nodiscard]] expression::Programs& programs() const { return programs_; }
  [[nodiscard]] const std::string& term_name() const { return term_.name(); }
  [[nodiscard]] const mjModel& model() const { return *world_.model; }
  [[nodiscard]] const sim::Robot& robot() const { return world_.robot; }
  [[nodiscard]] const SignalTable& table() const { return table_; }

  // Set for a randomizer: the smallest range that contains its ranges in all stages.
  Range widest_range;

  [[nodiscard]] const absl::Status& status() const { return status_; }

 private:
  [[nodiscard]] const Parameter& Declared(std::string_view name) const;
  [[nodiscard]] const proto::Value& ValueOf(std::string_view name) const;

  const proto::Entry& term_;
  config::KeyPath path_;
  std::span<const Parameter> parameters_;
  sim::World& world_;
  expression::Programs& programs_;
  const SignalTable& table_;
  absl::Status status_;
  Selections selections_;
};

}  // namespace landfall::task

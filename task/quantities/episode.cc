#include "common/base/text.h"
#include "task/quantities/families.h"

namespace landfall::task::quantities {
namespace {

Result CommandValues(TermContext& context, const Names& names) {
  const SignalTable& table = context.table();
  const auto values = [](const View& view) { return view.command; };
  if (table.command_size == 0)
    return absl::InvalidArgumentError("there is no term under `commands`");
  if (names.empty()) return SliceSource(table.command_size, values);
  Names known;
  for (const SignalTable::CommandSlice& slice : table.commands) {
    if (slice.name == names[0]) return SliceSource(slice.size, values, slice.start);
    known.push_back(slice.name);
  }
  return absl::InvalidArgumentError("there is no command " + Quoted(names[0]) + "; " +
                                    Suggest(names[0], known));
}

}  // namespace

void AddEpisode(Definitions& all) {
  for (const auto& [name, doc, member] :
       {std::tuple("action", "The policy's latest action, clipped to `control.action_clip`.",
                   &View::action),
        std::tuple("previous_action",
                   "The policy's action one control step before `action`, clipped to "
                   "`control.action_clip`.",
                   &View::previous_action)}) {
    all.push_back({name, "", doc, 0, 0, [member](TermContext& context, const Names&) -> Result {
                     return SliceSource(context.table().action_size,
                                        [member](const View& view) { return view.*member; });
                   }});
  }
  all.push_back({"command", "[NAME]",
                 "The values of the term NAME under `commands`. Without a name, the values of all "
                 "command terms in order.",
                 0, 1, CommandValues});
  all.back().observation = {.doc = "The values of all terms under `commands`, in order.",
                            .bind = [](TermContext& context) -> Observation {
                              return {.signal = CommandSignal(context),
                                      .mirror = context.table().command_mirror};
                            }};
  all.push_back({"draws", "[RANDOMIZERS]",
                 "The value that each randomizer drew for this episode, in its own unit. For a "
                 "randomizer that draws several values, their mean.",
                 0, kAny, [](TermContext& context, const Names& names) -> Result {
                   if (context.table().randomizers.empty())
                     return absl::InvalidArgumentError("there is no term under `randomizers`");
                   return IndexedSource(
                       SelectNames(sim::NameSet("randomizer", context.table().randomizers), names),
                       [](const View& view, int i) { return view.draws[i]; });
                 }});
  ObservePrivileged(all.back(),
                    "The value that each randomizer drew for this episode, in its own unit. For a "
                    "randomizer that draws several values, their mean.",
                    "as drawn", "randomizers", [](TermContext& context) {
                      context.Require(!context.table().randomizers.empty(),
                                      "needs a term under `randomizers`");
                      return Mirror::Identity(static_cast<int>(context.table().randomizers.size()));
                    });
  all.push_back(ScalarQuantity("time", "The time since the episode began, in s.",
                               [](const View& view) { return view.time_s; }));
  all.push_back(
      {"dt", "", "The control period, in s.", 0, 0, [](TermContext& context, const Names&) {
         return IndexedSource(std::vector{0}, [period = context.world().period_s()](
                                                  const View&, int) { return period; });
       }});
}

}  // namespace landfall::task::quantities

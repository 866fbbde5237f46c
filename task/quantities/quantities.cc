#include "task/quantities/quantities.h"

#include "policy/controller/onboard.h"
#include "task/quantities/families.h"

namespace landfall::task {
namespace quantities {

absl::StatusOr<std::vector<int>> SelectNames(const sim::NameSet& among, const Names& names) {
  proto::Value list;
  for (const std::string& name : names.empty() ? Names{"*"} : names)
    list.mutable_list()->add_items()->set_text(name);
  if (among.names().empty())
    return absl::InvalidArgumentError(
        "there is nothing to select: the robot or its model has no elements of this kind");
  absl::StatusOr<std::vector<int>> picked = among.Select(list, {});
  if (picked.ok()) return picked;
  const std::string_view message = picked.status().message();
  return absl::InvalidArgumentError(message.substr(message.find(": ") + 2));
}

void ObservePrivileged(Quantity& quantity, const std::string& doc, const std::string& unit,
                       const std::string& frame,
                       const std::function<Mirror(TermContext&)>& mirror) {
  quantity.observation.doc = "Privileged. " + doc;
  quantity.observation.bind = [name = quantity.name, bind = quantity.bind, unit, frame,
                               mirror](TermContext& context) -> Observation {
    Mirror image = mirror(context);
    const Result source = bind(context, {});
    context.Require(source.ok(), source.status().message());
    if (!source.ok()) return {};
    return {.signal = {{name, static_cast<int>(source->size), unit, frame, /*privileged=*/true},
                       source->read_floats},
            .mirror = std::move(image)};
  };
}

}  // namespace quantities

const std::vector<Quantity>& Quantities() {
  static const auto& registry = *new std::vector<Quantity>([] {
    std::vector<Quantity> all;
    for (const auto add :
         {quantities::AddJoints, quantities::AddEpisode, quantities::AddBase, quantities::AddFrames,
          quantities::AddContacts, quantities::AddEngine, quantities::AddMotion})
      add(all);
    for (Quantity& quantity : all) quantity.observation.type = quantity.name;
    return all;
  }());
  return registry;
}

Signal CommandSignal(TermContext& context) {
  const SignalTable& table = context.table();
  context.Require(table.command_size > 0, "needs a term under `commands`");
  return {{"command", table.command_size, "SI", table.command_meaning},
          quantities::SliceSource(table.command_size, [](const View& view) {
            return view.command;
          }).read_floats};
}

Signal BaseQuaternionSignal() {
  return quantities::SensorSignal(policy::OrientationInput(), &sim::Readings::imu_quaternion);
}

}  // namespace landfall::task

#include "task/compile/mesh_choices.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/config/from_tree.h"
#include "task/terms/randomizers.h"

namespace landfall::task {

void AddMeshChoices(proto::Experiment& experiment) {
  auto& randomizers = *experiment.mutable_randomizers();
  const auto is_choice = [](const proto::Entry& term) { return TypeOf(term) == kMeshChoice; };
  for (const proto::SceneObject& object : experiment.scene().objects()) {
    const auto is_its_choice = [&](const proto::Entry& term) {
      const proto::Value* named = FindValue(term.value(), "object");
      return is_choice(term) && named != nullptr && named->text() == object.name();
    };
    if (object.mesh_size() < 2 || std::ranges::any_of(randomizers, is_its_choice)) continue;
    proto::Entry& term = *randomizers.Add();
    term.set_name(object.name() + "_mesh");
    *term.mutable_value() =
        config::ValueFromLiteral(absl::StrCat("{type: ", kMeshChoice, ", range: [0, 1]}"));
    proto::Entry& parameter = *term.mutable_value()->mutable_mapping()->add_entries();
    parameter.set_name("object");
    parameter.mutable_value()->set_text(object.name());
  }
  std::stable_partition(randomizers.begin(), randomizers.end(), is_choice);
}

}  // namespace landfall::task

#include "cli/check/reference.h"

#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"
#include "common/config/from_tree.h"
#include "proto/options.pb.h"
#include "task/expression/formula.h"
#include "task/expression/functions.h"
#include "task/quantities/quantities.h"
#include "task/term.h"
#include "task/terms/cameras.h"
#include "task/terms/randomizers.h"

namespace landfall::task {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

std::string Code(std::string_view text) { return text.empty() ? "" : absl::StrCat("`", text, "`"); }

std::string Bounds(double min, double max) {
  return std::isinf(max) ? "" : absl::StrCat(NumberText(min), " to ", NumberText(max));
}

void AppendKeys(const Descriptor& type, const std::string& prefix, std::string& out) {
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const proto::KeyRule& rule = field.options().GetExtension(proto::key);
    const std::string key = absl::StrCat(prefix, field.name());
    if (rule.has_doc()) {
      std::string allowed =
          rule.has_max() ? Bounds(rule.min(), rule.max()) : absl::StrJoin(rule.one_of(), ", ");
      if (field.is_repeated())
        absl::StrAppend(&allowed, allowed.empty() ? "" : "; ", "up to ", rule.max_items(),
                        " items");
      absl::StrAppend(&out, "| ", Code(key), " | ",
                      rule.required() ? "required" : Code(config::DefaultLiteral(field)), " | ",
                      allowed, " | ", rule.doc(), " |\n");
    }
    const Descriptor* inner = field.message_type();
    // A stage's keys are listed once, under the main track.
    const bool is_repeat = inner == proto::Stage::descriptor() && key != "curriculum.stages";
    if (inner != nullptr && inner != proto::Value::descriptor() && !rule.keyed() && !is_repeat) {
      AppendKeys(*inner, key + (field.is_repeated() ? ".N." : "."), out);
    }
  }
}

std::string Describe(const Parameter& parameter) {
  const std::string bounds = parameter.choices.empty()
                                 ? Bounds(parameter.limits.min, parameter.limits.max)
                                 : absl::StrJoin(parameter.choices, ", ");
  return absl::StrCat(Code(parameter.name), " (",
                      parameter.is_optional        ? "optional"
                      : parameter.fallback.empty() ? "required"
                                                   : Code(parameter.fallback),
                      bounds.empty() ? "" : "; ", bounds, parameter.staged ? "; staged" : "",
                      "): ", parameter.doc);
}

// The first `common` parameters are the same for every term, and are described once.
template <typename Term>
void AppendTerms(std::string_view title, const Catalog<Term>& catalog, size_t common,
                 std::string& out) {
  absl::StrAppend(&out, "\n## ", title, "\n\n");
  for (size_t i = 0; i < common; ++i) {
    absl::StrAppend(&out, "Each takes ", Describe(catalog.front().parameters[i]), "\n\n");
  }
  for (const Definition<Term>& definition : catalog) {
    absl::StrAppend(&out, "- **", definition.type, "**: ", definition.doc, "\n");
    for (size_t i = common; i < definition.parameters.size(); ++i) {
      absl::StrAppend(&out, "  - ", Describe(definition.parameters[i]), "\n");
    }
  }
}

// There are many with the same parameters, so each run of those shares one list of them.
void AppendRandomizers(std::string& out) {
  const Catalog<Randomizer> catalog = RandomizerTerms();
  std::vector<Parameter> common = catalog.front().parameters;
  // The limits of `nominal` differ between randomizers, so none are printed.
  std::ranges::find(common, "nominal", &Parameter::name)->limits = {};
  absl::StrAppend(
      &out,
      "\n## Randomizer terms\n\nEach takes `range` (required; within the limits after its name): ",
      common[0].doc, "\n");
  for (size_t i = 1; i < kCommonRandomizerParameters; ++i)
    absl::StrAppend(&out, "\nEach takes ", Describe(common[i]), "\n");
  std::optional<std::string> last;
  for (const Definition<Randomizer>& definition : catalog) {
    std::string own;
    for (const Parameter& parameter :
         std::span(definition.parameters).subspan(kCommonRandomizerParameters))
      absl::StrAppend(&own, " ", Describe(parameter));
    if (std::exchange(last, own) != own)
      absl::StrAppend(&out, own.empty() ? "\nWith nothing more:" : "\nWith", own, "\n\n");
    const sim::Limits& limits = definition.parameters[0].limits;
    absl::StrAppend(&out, "- **", definition.type, "** (", Bounds(limits.min, limits.max),
                    "): ", definition.doc, "\n");
  }
}

void AppendExpressions(std::string& out) {
  absl::StrAppend(&out,
                  "\n## Expressions\n\n[tasks.md](tasks.md#expressions) explains them. Names in "
                  "square brackets may be left out.\n\n",
                  "| signal | meaning |\n|---|---|\n");
  for (const Quantity& source : Quantities()) {
    absl::StrAppend(&out, "| `", source.name,
                    source.arguments.empty() ? "" : "(" + source.arguments + ")", "` | ",
                    source.doc, " |\n");
  }
  absl::StrAppend(
      &out, "\n| function | meaning |\n|---|---|\n",
      "| `join(a, b, ...)` | Their values, one after another. |\n",
      "| `previous(v)` | Its value a control step ago; at the start, its value then. |\n",
      "| `initial(v)` | Its value at the start of the episode. |\n");
  for (const expression::Function& function : expression::Functions())
    absl::StrAppend(&out, "| `", function.name, "(", function.arguments, ")` | ", function.doc,
                    " |\n");
  absl::StrAppend(&out, "\nFor each element: `",
                  absl::StrJoin(expression::Formula::Names(), "`, `"), "`.\n");
}

}  // namespace

std::string ReferenceMarkdown() {
  std::string out =
      "# Experiment reference\n\n"
      "Printed by `landfall reference`. [experiments.md](experiments.md) explains how files are "
      "written.\n\n"
      "## Keys\n\n| key | default | allowed | meaning |\n|---|---|---|---|\n";
  AppendKeys(*proto::Experiment::descriptor(), "", out);
  AppendTerms("Signals", SignalTerms(), 0, out);
  AppendTerms("Sensor terms", SensorTerms(), 0, out);
  AppendTerms("Sensor terms of cameras",
              Catalog<Sensor>{CameraSensor("a depth camera's name", {1, 1, 1}),
                              CameraSensor("a colour camera's name", {1, 1, 3})},
              0, out);
  AppendTerms("Command terms", CommandTerms(), 0, out);
  AppendTerms("Event terms", EventTerms(), 0, out);
  AppendTerms("Observation terms", ObservationTerms(), 2, out);
  AppendTerms("Reward terms", RewardTerms(), 1, out);
  AppendTerms("Termination terms", TerminationTerms(), 1, out);
  AppendTerms("Measure terms", MeasureTerms(), 0, out);
  absl::StrAppend(&out, "\nUnder `success`, each takes ",
                  Describe(SuccessTerms().front().parameters.front()), "\n");
  AppendRandomizers(out);
  AppendExpressions(out);
  return out;
}

}  // namespace landfall::task

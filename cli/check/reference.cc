#include "cli/check/reference.h"

#include <cmath>
#include <span>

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

void AppendParameters(std::span<const Parameter> parameters, std::string_view indent,
                      std::string& out) {
  for (const Parameter& parameter : parameters)
    absl::StrAppend(&out, indent, "- ", Describe(parameter), "\n");
}

void AppendCommonParameters(std::span<const Parameter> parameters, std::string& out) {
  if (parameters.empty()) return;
  absl::StrAppend(&out, "Every term in this section takes:\n\n");
  AppendParameters(parameters, "", out);
  absl::StrAppend(&out, "\nThe terms are:\n\n");
}

// The first `common` parameters are the same for every term, and are described once.
template <typename Term>
void AppendTerms(std::string_view title, std::string_view introduction,
                 const Catalog<Term>& catalog, size_t common, std::string& out) {
  absl::StrAppend(&out, "\n## ", title, "\n\n", introduction, "\n\n");
  AppendCommonParameters(std::span(catalog.front().parameters).first(common), out);
  for (const Definition<Term>& definition : catalog) {
    absl::StrAppend(&out, "- **", definition.type, "**: ", definition.doc, "\n");
    AppendParameters(std::span(definition.parameters).subspan(common), "  ", out);
  }
}

void AppendRandomizers(std::string& out) {
  const Catalog<Randomizer> catalog = RandomizerTerms();
  std::vector<Parameter> common = catalog.front().parameters;
  common.resize(kCommonRandomizerParameters);
  // The limits of `range` and `nominal` differ between randomizers, and follow each one's name.
  for (const char* name : {"range", "nominal"})
    std::ranges::find(common, name, &Parameter::name)->limits = {};
  absl::StrAppend(&out,
                  "\n## Randomizer terms\n\nThese terms go under `randomizers`. The limits after "
                  "each term's name bound its `range` and its `nominal`.\n\n");
  AppendCommonParameters(common, out);
  for (const Definition<Randomizer>& definition : catalog) {
    const sim::Limits& limits = definition.parameters[0].limits;
    absl::StrAppend(&out, "- **", definition.type, "** (", Bounds(limits.min, limits.max),
                    "): ", definition.doc, "\n");
    AppendParameters(std::span(definition.parameters).subspan(kCommonRandomizerParameters), "  ",
                     out);
  }
}

void AppendExpressions(std::string& out) {
  absl::StrAppend(&out,
                  "\n## Expressions\n\n[tasks.md](tasks.md#expressions) explains how to write "
                  "expressions. Arguments in square brackets are optional. `FEET`, `BODIES`, "
                  "`SENSORS` and `RANDOMIZERS` default to all of them. `JOINTS` defaults to the "
                  "driven joints, but to all joints for `qpos` and `qvel`.\n\n",
                  "| signal | meaning |\n|---|---|\n");
  for (const Quantity& source : Quantities()) {
    absl::StrAppend(&out, "| `", source.name,
                    source.arguments.empty() ? "" : "(" + source.arguments + ")", "` | ",
                    source.doc, " |\n");
  }
  absl::StrAppend(
      &out, "\n| function | meaning |\n|---|---|\n",
      "| `join(a, b, ...)` | One vector with the values of all the arguments, in order. |\n",
      "| `previous(v)` | The value of `v` one control step ago. At the start of an episode, its "
      "current value. |\n",
      "| `initial(v)` | The value of `v` at the start of the episode. |\n");
  for (const expression::Function& function : expression::Functions())
    absl::StrAppend(&out, "| `", function.name, "(", function.arguments, ")` | ", function.doc,
                    " |\n");
  absl::StrAppend(&out, "\nThese functions and constants apply to each element of a vector: `",
                  absl::StrJoin(expression::Formula::Names(), "`, `"), "`.\n");
}

}  // namespace

std::string ReferenceMarkdown() {
  std::string out =
      "# Experiment reference\n\n`landfall reference` prints this page. "
      "[experiments.md](experiments.md) explains how to write an experiment file.\n\nThe page "
      "lists the keys first, and then the terms. After each parameter of a term come its default "
      "and its allowed values, in parentheses. The [curriculum](curriculum.md) can change a "
      "parameter that is marked as staged. Units are those of a hinge joint: for a slide joint, "
      "read m for rad and N for N m.\n\n## Keys\n\n| key | default | allowed | meaning "
      "|\n|---|---|---|---|\n";
  AppendKeys(*proto::Experiment::descriptor(), "", out);
  AppendTerms("Variables",
              "These are the entries under `variables`. `NAME: EXPRESSION` is short for `NAME: "
              "{update: EXPRESSION}`.",
              Catalog<Variable>{VariableTerm()}, 0, out);
  AppendTerms("Signals", "These are the types of the entries under `signals`.", SignalTerms(), 0,
              out);
  AppendTerms("Sensor terms",
              "These terms go under `sensors`, and add noise to what the actor reads. The name of "
              "a measurable signal is also a type. Unless the signal is a camera, that type takes "
              "the parameters of `joint_pos` without the suffix `_rad`, in the signal's own unit.",
              SensorTerms(), 0, out);
  AppendTerms(
      "Sensor terms of cameras",
      "These terms go under `sensors`. The type of each is the camera's name under `signals`.",
      Catalog<Sensor>{CameraSensor("a depth camera's name", {1, 1, 1}),
                      CameraSensor("a colour camera's name", {1, 1, 3})},
      0, out);
  AppendTerms("Command terms",
              "These terms go under `commands`, and tell the policy what to do. Each is drawn at "
              "the start of an episode.",
              CommandTerms(), 1, out);
  AppendTerms("Event terms",
              "These terms go under `events`. They run in order at the start of each episode.",
              EventTerms(), 1, out);
  AppendTerms(
      "Observation terms",
      "These terms go under `observations.actor` or `observations.critic`. Each name under "
      "`signals` is also a type. A privileged term is one that only a simulator can supply.",
      ObservationTerms(), 2, out);
  AppendTerms("Reward terms", "These terms go under `rewards`.", RewardTerms(), 1, out);
  AppendTerms("Termination terms", "These terms go under `terminations`.", TerminationTerms(), 2,
              out);
  AppendTerms("Measure terms", "These terms go under `measures` or `success`.", MeasureTerms(), 0,
              out);
  absl::StrAppend(&out, "\nUnder `success`, every measure also takes one or both of:\n\n");
  AppendParameters(std::span<const Parameter>(SuccessTerms().front().parameters).first(2), "", out);
  AppendRandomizers(out);
  AppendExpressions(out);
  return out;
}

}  // namespace landfall::task

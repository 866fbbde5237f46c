#include "task/terms/randomizers.h"

#include <algorithm>
#include <iterator>

namespace landfall::task {

using enum Parameter::Kind;

std::vector<Parameter> DrawnFrom(sim::Limits limits, const std::vector<Parameter>& more) {
  std::vector<Parameter> parameters = {
      MarkStaged({"range", kRange, "",
                  "The range `[low, high]` from which each episode draws the value. One number "
                  "fixes the value.",
                  limits}),
      {"distribution",
       kChoice,
       "uniform",
       "The distribution of the draws over `range`. `normal` is centred on `nominal`, and is "
       "truncated at the ends of the range, which lie two standard deviations from the centre.",
       {},
       {kDistributionNames.begin(), kDistributionNames.end()}},
      {.name = "nominal",
       .doc = "The best estimate of the value, from which a fit to logs starts. The default is the "
              "middle of `range`.",
       .limits = limits,
       .is_optional = true},
      {.name = "redraw_s",
       .doc = "The interval at which the value is drawn again, in s, so that the robot changes in "
              "mid-episode. By default, each episode draws once.",
       .limits = {0.001, 3600},
       .is_optional = true},
      {.name = "replaces",
       .kind = kText,
       .doc = "The name of another randomizer. If the experiment has one of that name, this "
              "randomizer takes its place in every stage.",
       .is_optional = true}};
  parameters.insert(parameters.end(), more.begin(), more.end());
  return parameters;
}

std::vector<Parameter> SelectionParameters(const std::string& name, const std::string& fallback,
                                           const std::string& doc) {
  return {{name, kNames, fallback, doc},
          {"each", kFlag, "false",
           "Whether each of `" + name + "` gets its own draw. Otherwise they share one."}};
}

void AddScaleOffsetAndSet(const RandomizedProperty& property, Catalog<Randomizer>& catalog) {
  const auto add = [&](const std::string& type, const char* verb, sim::Limits limits,
                       Change change) {
    catalog.push_back(
        {type,
         verb + property.doc + (change == Change::kScale ? "" : ", in " + property.unit) + ".",
         DrawnFrom(limits, property.elements),
         [bind = property.bind, change](TermContext& context) { return bind(context, change); },
         {property.category, change}});
  };
  const double largest = property.limits.max;
  add(property.name + "_scale", "Scales ", {property.limits.min > 0 ? 0.01 : 0, 100},
      Change::kScale);
  add(property.name + "_offset" + property.unit_suffix, "Adds to ", {-largest, largest},
      Change::kOffset);
  add(property.name + property.unit_suffix, "Sets ", property.limits, Change::kSet);
}

std::vector<int> BodiesOrBase(TermContext& context) {
  if (!context.IsEmptyList("bodies")) return context.Select("bodies", mjOBJ_BODY);
  // A URDF's root is often a bare frame, with the trunk fixed to it.
  const mjModel& model = context.model();
  const int base = context.robot().base_body;
  for (int body = base; model.body_mass[base] < 0.01 && body < model.nbody; ++body) {
    if (model.body_weldid[body] == model.body_weldid[base] &&
        model.body_mass[body] > 0.01 * model.body_subtreemass[base])
      return {body};
  }
  return {base};
}

sim::Vector3 RandomDirection(Random& random) {
  sim::Vector3 direction = {random.Normal(), random.Normal(), random.Normal()};
  mju_normalize3(direction.data());
  return direction;
}

Catalog<Randomizer> RandomizerTerms() {
  Catalog<Randomizer> all;
  for (const auto family : {BodyRandomizers, ObjectRandomizers, JointRandomizers, MotorRandomizers,
                            TransmissionRandomizers, ContactRandomizers, ChannelRandomizers,
                            DisturbanceRandomizers, CameraRandomizers, GelRandomizers}) {
    std::ranges::move(family(), std::back_inserter(all));
  }
  return all;
}

const Definition<Randomizer>& RandomizerOf(const proto::Entry& term) {
  static const auto& catalog = *new Catalog<Randomizer>(RandomizerTerms());
  return *std::ranges::find(catalog, TypeOf(term), &Definition<Randomizer>::type);
}

sim::Limits LimitsOf(const proto::Entry& randomizer) {
  return RandomizerOf(randomizer).parameters.front().limits;
}

}  // namespace landfall::task

#include "task/quantities/families.h"

namespace landfall::task::quantities {
namespace {

Result ContactForce(TermContext& context, const Names& names) {
  const sim::NameSet geoms = sim::NameSet::Of(context.model(), mjOBJ_GEOM);
  ABSL_ASSIGN_OR_RETURN(const std::vector<int> first, SelectNames(geoms, {names[0]}));
  ABSL_ASSIGN_OR_RETURN(const std::vector<int> second,
                        SelectNames(geoms, {names.size() > 1 ? names[1] : "*"}));
  return SliceSource(
      1, [](const View& view) { return std::span(view.robot.contact_forces_n); },
      context.world().requests.AddContact(first, second, context.model()));
}

Result ContactWrench(TermContext& context, const Names& names) {
  ABSL_ASSIGN_OR_RETURN(const sim::Frame frame, context.FindFrame(names[0]));
  return SliceSource(
      6, [](const View& view) { return std::span(view.robot.touch); },
      context.world().requests.touch().AddWrench(frame, context.model()));
}

}  // namespace

void AddContacts(Definitions& all) {
  const auto foot = [&all](const char* name, const char* doc, auto field) {
    all.push_back({name, "[FEET]", doc, 0, kAny, [field](TermContext& context, const Names& names) {
                     return IndexedSource(
                         SelectNames(context.robot().FootNames(), names),
                         [field](const View& view, int i) { return view.robot.feet[i].*field; });
                   }});
  };
  foot("foot_touching",
       "For each foot, 1 if it touched something in this control step, and otherwise 0.",
       &sim::FootReading::touching);
  foot("foot_height", "For each foot, the height of its lowest point above the ground, in m.",
       &sim::FootReading::height_m);
  foot("foot_air_time", "For each foot, the time since it last touched something, in s.",
       &sim::FootReading::air_time_s);
  ObservePrivileged(all.back(), "For each foot, the time since it last touched something, in s.",
                    "s", "feet", [](TermContext& context) {
                      context.RequireFeet();
                      return context.table().symmetry.feet;
                    });
  all.push_back({"touching", "GEOMS",
                 "For each geom, 1 if it was part of a contact between the robot and something "
                 "else in this control step, and otherwise 0.",
                 1, kAny, [](TermContext& context, const Names& names) {
                   return IndexedSource(
                       SelectNames(sim::NameSet::Of(context.model(), mjOBJ_GEOM), names),
                       [](const View& view, int geom) { return view.robot.touching[geom]; });
                 }});
  all.push_back(ScalarQuantity(
      "collided",
      "1 if the robot touched anything in this control step, including itself, and otherwise 0.",
      [](const View& view) { return view.robot.collided; }));
  for (const auto& [name, doc, peak] :
       {std::tuple("penetration_m",
                   "The depth of the robot's deepest contact with something else in this control "
                   "step, in m.",
                   &sim::ContactPeaks::penetration_m),
        std::tuple("peak_force_n",
                   "The sum of the normal forces in the robot's contacts, at its peak in this "
                   "control step, in N.",
                   &sim::ContactPeaks::force_n)}) {
    all.push_back({name, "", doc, 0, 0, [peak](TermContext& context, const Names&) {
                     context.world().audits_contacts = true;
                     return IndexedSource(std::vector{0}, [peak](const View& view, int) {
                       return view.robot.contact_peaks.*peak;
                     });
                   }});
  }
  all.push_back(
      {"contact_force", "GEOM[, GEOM]",
       "The normal force on the geoms that the first name or pattern matches, in N, averaged over "
       "this control step. With a second name or pattern, only contacts with those geoms count.",
       1, 2, ContactForce});
  all.push_back({"contact_wrench", "FRAME",
                 "What a `wrench` signal mounted on this site, body or geom would read without "
                 "noise: the contact force in N and then the torque in N m, in that frame.",
                 1, 1, ContactWrench});
}

}  // namespace landfall::task::quantities

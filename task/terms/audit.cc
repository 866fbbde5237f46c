#include "task/terms/audit.h"

#include <algorithm>
#include <cmath>

#include "task/term_context.h"

namespace landfall::task {
namespace {

struct Audit {
  const char* type;
  // A noun phrase for the value in one control step, with its unit.
  std::string doc;
  Reward (*bind)(TermContext&);
  // Whether an episode's measure is the maximum over its steps, rather than the mean.
  bool is_peak = false;
  // Whether its penalty counts in full, however far below `reward_floor` that takes a step.
  bool escapes_floor = false;
};

Reward OfContacts(TermContext& context, double sim::ContactPeaks::* peak, double scale) {
  context.world().audits_contacts = true;
  return [peak, scale](const View& view) { return scale * view.robot.contact_peaks.*peak; };
}

Reward Force(TermContext& context) {
  return OfContacts(context, &sim::ContactPeaks::force_n, 1 / context.robot().weight_n);
}

Reward Slip(TermContext& context) {
  context.RequireFeet();
  return OfContacts(context, &sim::ContactPeaks::foot_slip_m_s, 1);
}

Reward Chatter(TermContext& /*context*/) {
  return [](const View& view) {
    double sum = 0;
    for (size_t i = 0; i < view.action.size(); ++i)
      sum += std::abs(view.action[i] - 2 * view.previous_action[i] + view.older_action[i]);
    return sum / static_cast<double>(view.action.size());
  };
}

Reward Saturation(TermContext& context) {
  context.world().audits_torques = true;
  return [](const View& view) { return view.robot.saturated_share; };
}

std::vector<Audit> Audits() {
  return {
      {.type = "peak_force_weights",
       .doc = "the peak sum of the normal forces on the robot, as a multiple of its nominal weight",
       .bind = Force,
       .is_peak = true,
       .escapes_floor = true},
      {"penetration_mm", "the depth of the robot's deepest contact, in mm",
       [](TermContext& context) {
         return OfContacts(context, &sim::ContactPeaks::penetration_m, 1000);
       }},
      {"foot_slip_m_s", "the greatest speed at which a foot slides, in m/s", Slip},
      {"action_chatter", "the absolute second difference of the action, averaged over its elements",
       Chatter},
      {"torque_saturation",
       "the share of joints and physics steps at the torque limit or on the torque-speed line",
       Saturation},
  };
}

}  // namespace

Catalog<Measure> AuditMeasures() {
  Catalog<Measure> catalog;
  for (const Audit& audit : Audits()) {
    catalog.push_back({audit.type,
                       "For each control step, " + audit.doc + ". The measure is the episode's " +
                           (audit.is_peak ? "maximum." : "mean."),
                       {},
                       [audit](TermContext& context) -> Measure {
                         return {{""},
                                 [is_peak = audit.is_peak, value = audit.bind(context)](
                                     const View& view, std::span<Tally> tally) {
                                   if (is_peak) {
                                     tally[0].Raise(value(view));
                                   } else {
                                     tally[0].Add(value(view));
                                   }
                                 }};
                       }});
  }
  return catalog;
}

Catalog<Reward> AuditPenalties() {
  Catalog<Reward> catalog;
  for (const Audit& audit : Audits()) {
    catalog.push_back({audit.type,
                       "For each control step, " + audit.doc +
                           (audit.escapes_floor ? ". `reward_floor` does not clip it." : "."),
                       {{"above",
                         Parameter::Kind::kNumber,
                         "0",
                         "A threshold in the term's own unit. Only the excess over it counts.",
                         {0, 1e9}}},
                       [bind = audit.bind](TermContext& context) -> Reward {
                         return [value = bind(context),
                                 above = context.Number("above")](const View& view) {
                           return std::max(0.0, value(view) - above);
                         };
                       },
                       {.escapes_floor = audit.escapes_floor}});
  }
  return catalog;
}

}  // namespace landfall::task

#include "transfer/compare/run_fit.h"

#include <algorithm>
#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/median.h"
#include "common/config/experiment_file.h"
#include "common/config/from_tree.h"
#include "transfer/identify/estimates.h"
#include "transfer/identify/residuals.h"
#include "transfer/logs/logs.h"

namespace landfall::transfer {
namespace {

// A randomizer with more elements than this gets one shared value, since a policy's own motion
// seldom tells them apart.
constexpr size_t kMostElements = 3;
constexpr size_t kMostOpen = 12;
constexpr double kWidening = 4;
constexpr double kLongestLatencyMs = 150;
constexpr double kFloor = 0.1;
// Two values that differ by this factor are clearly not the same.
constexpr double kClearRatio = 1.4;
constexpr double kClearlyBetter = 0.85;

task::Range Widened(const proto::Entry& term, task::Range range) {
  using task::Category;
  const auto [category, change] = task::TraitsOf(term);
  const sim::Limits limits = task::LimitsOf(term);
  const double width = range.high - range.low;
  task::Range wide = range.low >= 0 && limits.min >= 0
                         ? task::Range{range.low / kWidening, range.high * kWidening}
                         : task::Range{range.low - 2 * width, range.high + 2 * width};
  if (category == Category::kLatency) wide = {0, std::max(wide.high, kLongestLatencyMs)};
  // A model's joint damping and friction are often guesses, so their scales get a wider range.
  if (change == task::Change::kScale &&
      (category == Category::kJointDamping || category == Category::kJointFriction))
    wide = {0, 2.5 * wide.high};
  // A lower offset could remove all of a light body's mass.
  if (category == Category::kMass && change == task::Change::kOffset) wide.low = range.low;
  return {std::max(wide.low, limits.min), std::min(wide.high, limits.max)};
}

// How far beyond an end of the trained range an interval must be to count as outside it. The margin
// allows for systematic model error, which no interval shows.
double Margin(const Unknown& unknown, task::Range trained, bool is_above, bool is_of_contacts) {
  const double of_widths = kFloor * (trained.high - trained.low) + 0.02 * unknown.width();
  const double end = is_above ? trained.high : trained.low;
  if (end <= 0 || unknown.prior.low < 0) return of_widths;
  // At the low end of a wide range, a share of the width would reach almost to 0.
  const double of_end = end * (is_above ? kClearRatio - 1 : 1 - 1 / kClearRatio);
  // A log has neither the base's height nor its speed, so contacts are known far less well.
  return is_of_contacts ? of_end : std::min(of_widths, of_end);
}

template <typename Field>
double MedianJoint(const sim::Robot& robot, Field field) {
  std::vector<double> values;
  values.reserve(robot.joints.size());
  for (const policy::JointSpec& joint : robot.joints) values.push_back(joint.*field);
  return MedianOf(std::move(values));
}

// A fit on a stand gives the legs' mass, and says nothing of the trunk's.
bool LacksTrunkMass(const task::Task& task) {
  const sim::Robot& robot = task.world.robot;
  if (!robot.floats()) return false;
  const std::string trunk =
      sim::NameSet::Of(*task.world.model, mjOBJ_BODY).names()[robot.base_body];
  for (int i = 0; i < std::ssize(task.randomizers); ++i) {
    const task::Selections& selections = task.randomizers[i].term.selections;
    const auto bodies = selections.find("bodies");
    if (task::TraitsOf(task.experiment().randomizers(i)).category == task::Category::kMass &&
        (bodies == selections.end() || std::ranges::count(bodies->second, trunk) > 0))
      return false;
  }
  return true;
}

void AddCommonGaps(const task::Task& task, std::vector<Unknown>& unknowns) {
  const sim::Robot& robot = task.world.robot;
  // Adds an unknown of this type, and returns whether it did. Unless `is_always_needed`, none is
  // added if there already is an unknown of the same category.
  const auto add = [&](const std::string& type, double neutral, task::Range prior,
                       bool is_always_needed = false) {
    proto::Entry term;
    term.set_name(type);
    const auto is_like = [&](const Unknown& one) {
      return (!is_always_needed && one.Is(task::TraitsOf(term).category)) ||
             one.term.name() == type;
    };
    if (std::ranges::any_of(unknowns, is_like) || !(prior.high > prior.low) ||
        std::isinf(prior.high) ||
        std::ranges::count(task.experiment().randomizers(), type, &proto::Entry::name) > 0)
      return false;
    Unknown& unknown =
        unknowns.emplace_back(term, type, prior, neutral, neutral, task::Range{neutral, neutral});
    ParameterOf(unknown.term, "type").set_text(type);
    return true;
  };
  add("latency_ms", 0, {0, kLongestLatencyMs});
  if (MedianJoint(robot, &policy::JointSpec::kp) > 0) add("actuator_gain_scale", 1, {0.25, 4});
  add("mass_scale", 1, {0.25, 4}, LacksTrunkMass(task));
  add("joint_friction_offset_nm", 0,
      {0, 0.2 * MedianJoint(robot, &policy::JointSpec::torque_limit)});
  add("joint_damping_offset", 0, {0, 2 * MedianJoint(robot, &policy::JointSpec::kd)});
  if (robot.chain.links.empty() ||
      !add("payload_kg", 0, {0, 1.5 * task.experiment().robot().rated_payload_kg()}))
    return;
  const mjModel& model = *task.world.model;
  const int body = model.jnt_bodyid[robot.joint_ids[robot.chain.links.back().joint]];
  if (model.body_simple[body] != 0 || model.body_mass[body] == 0) return unknowns.pop_back();
  proto::Entry& payload = unknowns.back().term;
  ParameterOf(payload, "bodies").set_text(sim::NameSet::Of(model, mjOBJ_BODY).names()[body]);
  // The payload sits at the tool, and its position is given in the frame of the last link.
  const sim::DataPtr data(mj_makeData(&model));
  for (const policy::ToolSpec::Link& link : robot.chain.links)
    data->qpos[robot.position_indices[link.joint]] = link.reference;
  mj_kinematics(&model, data.get());
  sim::Vector3 offset{};
  for (size_t i = 0; i < offset.size(); ++i)
    offset[i] = robot.chain.pose.position[i] - data->xpos[3 * static_cast<size_t>(body) + i];
  sim::Vector3 place{};
  mju_mulMatTVec3(place.data(), &data->xmat[ptrdiff_t{9} * body], offset.data());
  for (size_t i = 0; i < place.size(); ++i)
    ParameterOf(payload, std::array{"x_m", "y_m", "z_m"}[i])
        .set_number(std::round(1000 * place[i]) / 1000);
}

}  // namespace

absl::StatusOr<std::vector<Recording>> ReadRunLogs(const LogOptions& options,
                                                   const task::Task& task,
                                                   std::vector<std::string>& warnings) {
  config::ExperimentFile rig;
  if (!options.rig.empty()) {
    ABSL_ASSIGN_OR_RETURN(rig, config::ReadExperimentFile(options.rig, {}, config::FileKind::kRig));
  }
  const absl::StatusOr<LogLayout> layout = LogLayout::Of(rig.experiment.rig().columns(), task);
  if (!layout.ok()) return config::Locate(layout.status(), rig.tree);
  return ReadLogs(options.logs, *layout, task, warnings);
}

absl::StatusOr<ReplayModel> ReplayModelOfRun(const Subject& subject, const task::Task& task) {
  const auto& own = subject.trained->experiment().randomizers();
  std::vector<Unknown> unknowns = UnknownsOf(task, kMostElements);
  size_t open = 0;
  for (Unknown& unknown : unknowns) {
    const auto found = std::ranges::find(own, unknown.source, &proto::Entry::name);
    const auto& now =
        *std::ranges::find(task.experiment().randomizers(), unknown.source, &proto::Entry::name);
    if (found == own.end() || found->SerializeAsString() != now.SerializeAsString()) {
      unknown.nominal = unknown.start;
      unknown.trained = unknown.prior;
      // In an overlay, determined parameters have a normal distribution, and are held fixed here.
      // The uniform ones are fitted again, up to kMostOpen of them.
      const bool is_open =
          task::FindValue(now.value(), "distribution")->text() == "uniform" && ++open <= kMostOpen;
      if (!is_open) unknown.prior = {unknown.start, unknown.start};
      continue;
    }
    const proto::Range& trained =
        subject.trained_conditions().ranges(static_cast<int>(found - own.begin()));
    unknown.trained = {trained.low(), trained.high()};
    unknown.start = (trained.low() + trained.high()) / 2;
    unknown.nominal = unknown.start;
    // A value that was fixed in training is taken as known, unless it is a latency or a scale of 1.
    const bool is_fact =
        unknown.width() == 0 && unknown.start != 1 && !unknown.Is(task::Category::kLatency);
    if (!is_fact) unknown.prior = Widened(unknown.term, unknown.prior);
  }
  AddCommonGaps(task, unknowns);
  return MakeReplayModel(task, std::move(unknowns));
}

double WindowOf(const ReplayModel& replay_model) {
  return replay_model.robot().floats() ? 0.24 : 0.4;
}

absl::StatusOr<Fit> FitRun(const ReplayModel& replay_model, const Evidence& evidence,
                           const ExecutionOptions& execution) {
  ABSL_ASSIGN_OR_RETURN(Fit fit,
                        FitUnknowns(replay_model, evidence, {.holds_redundant = true}, execution));
  std::vector<double> slippery = replay_model.Starts();
  for (size_t i = 0; i < slippery.size(); ++i) {
    const Unknown& unknown = replay_model.unknowns[i];
    if (unknown.Is(task::Category::kSlidingFriction) && unknown.width() > 0)
      slippery[i] = unknown.trained.value_or(unknown.prior).low / 2;
  }
  if (!replay_model.robot().floats() || slippery == replay_model.Starts()) return fit;
  ABSL_ASSIGN_OR_RETURN(
      Fit other,
      FitUnknowns(replay_model, evidence, {.holds_redundant = true, .first = slippery}, execution));
  const auto error = [&evidence](const Fit& one) {
    return Overall(ResidualsOf(evidence, one.predicted), &Residual::error);
  };
  // Where the feet seldom slip, many frictions fit alike, and that is no reason to blame the floor.
  return error(other) < kClearlyBetter * error(fit) ? other : fit;
}

namespace {

proto::Estimate EstimateAlone(const ReplayModel& replay_model, const Fit& fit, size_t unknown) {
  const Unknown& about = replay_model.unknowns[unknown];
  const task::Range trained = about.trained.value_or(about.prior);
  const double width = trained.high - trained.low;
  // The range keeps much of its width, since a robot varies in ways that one log does not show. A
  // value that many joints share says nothing of how they differ, so its range keeps all of it.
  const bool is_pooled = replay_model.task->randomizers[unknown].term.spread.each;
  proto::Estimate estimate =
      EstimateOf(replay_model, fit, unknown, kFloor, width / (is_pooled ? 2 : 4));
  *estimate.mutable_trained() = MakeRange(trained.low, trained.high);
  const proto::Range& interval = estimate.interval();
  const bool is_of_contacts =
      replay_model.task->randomizers[unknown].term.selections.contains("geoms");
  estimate.set_outside_training(
      interval.low() > trained.high + Margin(about, trained, /*is_above=*/true, is_of_contacts) ||
      interval.high() < trained.low - Margin(about, trained, /*is_above=*/false, is_of_contacts));
  estimate.set_determined(
      estimate.determined() &&
      (estimate.outside_training() || (!is_pooled && interval.high() - interval.low() < width)));
  proto::Range& range = *estimate.mutable_range();
  if (!estimate.determined() && !estimate.outside_training()) range = estimate.trained();
  // A wide interval shows only the direction, and the next floor will differ, so the trained range
  // is only extended to the value.
  if (!estimate.determined() && estimate.outside_training())
    range = MakeRange(Rounded(estimate.value()), Rounded(estimate.value()));
  // Below a slippery floor's value, a quarter of a wide range could reach zero friction.
  if (is_of_contacts) range.set_low(std::max(range.low(), Rounded(estimate.value() / 2)));
  if (is_of_contacts || !estimate.determined())
    range = MakeRange(std::min(range.low(), trained.low), std::max(range.high(), trained.high));
  return estimate;
}

bool HasSlipperyFloor(const ReplayModel& replay_model, const Fit& fit) {
  return std::ranges::any_of(fit.free, [&](size_t unknown) {
    if (!replay_model.unknowns[unknown].Is(task::Category::kSlidingFriction)) return false;
    const proto::Estimate friction = EstimateAlone(replay_model, fit, unknown);
    return friction.outside_training() && friction.value() < friction.trained().low();
  });
}

}  // namespace

proto::Estimate EstimateForRun(const ReplayModel& replay_model, const Fit& fit, size_t unknown) {
  proto::Estimate estimate = EstimateAlone(replay_model, fit, unknown);
  const Unknown& about = replay_model.unknowns[unknown];
  // A replay cannot know the initial speed of sliding feet, and the joints' friction and damping
  // absorb that error.
  if ((about.Is(task::Category::kJointFriction) || about.Is(task::Category::kJointDamping)) &&
      HasSlipperyFloor(replay_model, fit)) {
    estimate.set_outside_training(false);
    estimate.set_determined(false);
    *estimate.mutable_range() = estimate.trained();
  }
  return estimate;
}

}  // namespace landfall::transfer

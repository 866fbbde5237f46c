#include <cmath>
#include <memory>

#include "task/quantities/families.h"

namespace landfall::task::quantities {
namespace {

absl::Status RequireMotion(const TermContext& context) {
  return context.table().motion ? absl::OkStatus()
                                : absl::InvalidArgumentError("needs a clip in `motion.file`");
}

// The poses and velocities of some frames throughout the clip.
class Tracks {
 public:
  Tracks(const TermContext& context, std::span<const sim::Frame> frames)
      : motion_(context.table().motion) {
    for (const sim::Frame& frame : frames) {
      auto& track = context.table().motion_tracks[{frame.type, frame.id}];
      if (!track) track = std::make_shared<const Readings>(motion_->Follow(context.model(), frame));
      tracks_.push_back(track);
    }
  }

  [[nodiscard]] const sim::FrameReading& Now(const View& view, size_t frame) const {
    return (*tracks_[frame])[motion_->RowAt(view.motion_step)];
  }

 private:
  using Readings = std::vector<sim::FrameReading>;

  std::shared_ptr<const Motion> motion_;
  std::vector<std::shared_ptr<const Readings>> tracks_;
};

// Compares bodies with the clip's, after the clip has been moved so that its anchor has the place
// and the heading of the robot's. `error` takes a body's actual and wanted poses.
template <typename Error>
Result BodyErrors(TermContext& context, const Names& names, Error error) {
  ABSL_RETURN_IF_ERROR(RequireMotion(context));
  ABSL_ASSIGN_OR_RETURN(const sim::Frame anchor, context.FindFrame(names[0]));
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<int> bodies,
      SelectNames(sim::NameSet::Of(context.model(), mjOBJ_BODY), {names.begin() + 1, names.end()}));
  std::vector<sim::Frame> frames = {anchor};
  for (const int body : bodies) frames.push_back({mjOBJ_XBODY, body});
  std::vector<size_t> places;
  places.reserve(frames.size());
  for (const sim::Frame& frame : frames) places.push_back(context.world().requests.AddFrame(frame));
  return Source::Of(
      bodies.size(), [places, error, tracks = Tracks(context, frames)]<typename Number>(
                         const View& view, std::span<Number> out) {
        const sim::FrameReading& origin = tracks.Now(view, 0);
        const sim::FrameReading& own = view.robot.frames[places[0]];
        const std::array turn = HeadingChange(origin.quaternion, own.quaternion);
        for (size_t i = 0; i < out.size(); ++i) {
          const sim::FrameReading& body = tracks.Now(view, i + 1);
          sim::FrameReading wanted;
          mju_sub3(wanted.position.data(), body.position.data(), origin.position.data());
          mju_rotVecQuat(wanted.position.data(), wanted.position.data(), turn.data());
          mju_addTo3(wanted.position.data(), own.position.data());
          mju_mulQuat(wanted.quaternion.data(), turn.data(), body.quaternion.data());
          out[i] = static_cast<Number>(error(view.robot.frames[places[i + 1]], wanted));
        }
      });
}

// The observation of `count` columns of the controller's clip, from `first` on.
Observation OfColumns(TermContext& context, int first, int count) {
  const absl::Status has_motion = RequireMotion(context);
  context.Require(has_motion.ok(), has_motion.message());
  Observation out{{.kind = policy::FeatureSpec::Kind::kMotion,
                   .steps_ahead = static_cast<int>(
                       std::lround(context.Number("ahead_s") / context.world().period_s()))}};
  for (int i = 0; i < count; ++i) out.feature.picks.push_back(first + i);
  return out;
}

Parameter AheadParameter() {
  return {"ahead_s",
          Parameter::Kind::kNumber,
          "0",
          "How far ahead in the clip to read, in s.",
          {0, 60}};
}

void AddMotionJoints(Definitions& all) {
  const auto add = [&all](const char* name, const char* doc, Rows Motion::* rows,
                          std::vector<int> sim::Robot::* indices, int block) {
    all.push_back(
        {name, "[JOINTS]", doc, 0, kAny, [=](TermContext& context, const Names& names) -> Result {
           ABSL_RETURN_IF_ERROR(RequireMotion(context));
           return IndexedSource(
               SelectJoints(context.robot(), names),
               [rows, motion = context.table().motion, places = context.robot().*indices](
                   const View& view, int i) {
                 return (*motion.*rows)[motion->RowAt(view.motion_step)][places[i]];
               });
         }});
    all.back().observation = {
        .doc = doc, .parameters = {AheadParameter()}, .bind = [block](TermContext& context) {
          const sim::Robot& robot = context.robot();
          return OfColumns(context, block * robot.joint_count(), robot.driven_joint_count());
        }};
  };
  add("motion_joint_pos", "The joints' positions in the motion clip, in rad or m.",
      &Motion::positions, &sim::Robot::position_indices, 0);
  add("motion_joint_vel", "The joints' velocities in the motion clip, in rad/s or m/s.",
      &Motion::velocities, &sim::Robot::velocity_indices, 1);
}

void AddMotionBase(Definitions& all) {
  const char* doc =
      "Ten values of the base in the motion clip: the direction of gravity, the linear velocity in "
      "m/s "
      "and the angular velocity in rad/s, all in the base's own frame, and its height in m.";
  all.push_back({"motion_base", "", doc, 0, 0, [](TermContext& context, const Names&) -> Result {
                   ABSL_RETURN_IF_ERROR(RequireMotion(context));
                   return SliceSource(
                       policy::MotionSpec::kBaseValues,
                       [motion = context.table().motion](const View& view) {
                         const policy::MotionSpec& spec = motion->for_controller;
                         return std::span(spec.rows)
                             .first((motion->RowAt(view.motion_step) + 1) * spec.width)
                             .last(policy::MotionSpec::kBaseValues);
                       });
                 }});
  all.back().observation = {
      .doc = doc, .parameters = {AheadParameter()}, .bind = [](TermContext& context) {
        return OfColumns(context, 2 * context.robot().joint_count(),
                         policy::MotionSpec::kBaseValues);
      }};
}

void AddMotionFrames(Definitions& all) {
  const auto add = [&all]<size_t kSize>(const char* name, const std::string& what,
                                        std::array<double, kSize> sim::FrameReading::* array) {
    all.push_back({name, "FRAME",
                   "What `" + what + "` would give if the robot followed the motion clip exactly.",
                   1, 1, [array](TermContext& context, const Names& names) -> Result {
                     ABSL_RETURN_IF_ERROR(RequireMotion(context));
                     ABSL_ASSIGN_OR_RETURN(const sim::Frame frame, context.FindFrame(names[0]));
                     return SliceSource(
                         kSize, [array, tracks = Tracks(context, {&frame, 1})](const View& view) {
                           return std::span(tracks.Now(view, 0).*array);
                         });
                   }});
  };
  add("motion_position", "position", &sim::FrameReading::position);
  add("motion_orientation", "orientation", &sim::FrameReading::quaternion);
  add("motion_velocity", "velocity", &sim::FrameReading::linear_velocity);
  add("motion_angular_velocity", "angular_velocity", &sim::FrameReading::angular_velocity);
}

}  // namespace

void AddMotion(Definitions& all) {
  using Pose = const sim::FrameReading&;
  AddMotionJoints(all);
  AddMotionBase(all);
  AddMotionFrames(all);
  all.push_back(
      {"motion_distance", "ANCHOR, BODIES",
       "For each body, its distance from its place in the motion clip, in m. The clip is first "
       "moved so that its ANCHOR, such as the torso, has the position and the heading of the "
       "robot's.",
       2, kAny, [](TermContext& context, const Names& names) {
         return BodyErrors(context, names, [](Pose own, Pose wanted) {
           return mju_dist3(own.position.data(), wanted.position.data());
         });
       }});
  all.push_back(
      {"motion_angle", "ANCHOR, BODIES",
       "For each body, the angle from its orientation in the motion clip, in rad. The clip is "
       "first moved as for `motion_distance`.",
       2, kAny, [](TermContext& context, const Names& names) {
         return BodyErrors(context, names, [](Pose own, Pose wanted) {
           const double cosine = mju_dot(own.quaternion.data(), wanted.quaternion.data(), 4);
           return 2 * std::acos(std::min(1.0, std::abs(cosine)));
         });
       }});
  all.push_back({"motion_time", "", "The time since the motion clip's beginning, in s.", 0, 0,
                 [](TermContext& context, const Names&) -> Result {
                   ABSL_RETURN_IF_ERROR(RequireMotion(context));
                   return IndexedSource(std::vector{0}, [period = context.world().period_s()](
                                                            const View& view, int) {
                     return view.motion_step * period;
                   });
                 }});
}

}  // namespace landfall::task::quantities

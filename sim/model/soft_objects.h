// Cables and soft boxes, which MuJoCo's `composite` and `flexcomp` expand.
//
// A cable is a chain of capsules on ball joints with springs. A soft box is a flex of 3 by 3 by 3
// vertices whose edges are soft constraints, because MuJoCo's elastic forces are explicit and
// diverge at a robot's timestep. Its middle vertex carries a geom that touches nothing and stands
// for the box: terms name that geom, and the flex takes its friction and reports contacts as its.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "common/config/key_error.h"
#include "proto/experiment.pb.h"
#include "sim/model/handles.h"

namespace landfall::sim {

inline bool IsCable(const proto::SceneObject& object) { return object.shape() == "cable"; }
inline bool IsSoft(const proto::SceneObject& object) {
  return IsCable(object) || object.shape() == "soft_box";
}

absl::Status CheckSoftObject(const proto::SceneObject& object, const proto::Physics& physics,
                             const config::KeyPath& path);

// Adds the object to `parent`, and returns its geoms, which have no names yet.
std::vector<mjsGeom*> AddSoftObject(const proto::SceneObject& object, double mass_kg,
                                    double timestep_s, mjsBody& parent, mjSpec& spec);

// Moves the contact settings of a soft box's geom to its flex.
void HandSurfaceToFlex(mjsGeom& geom, mjSpec& spec);

// The geom that stands for a flex, or -1 if it is one of the model's own.
int GeomOfFlex(const mjModel& model, int flex);

// Where a soft object of the scene is in the compiled model.
struct SoftObject {
  // Multiplies the material's stiffness and its relaxation time.
  void Scale(double stiffness, double relaxation, mjModel& model) const;

  std::string name;
  // A cable's ball joints.
  std::vector<int> joints;
  // A soft box's flex and the constraint on its edges, or -1.
  int flex = -1;
  int equality = -1;
};

std::vector<SoftObject> SoftObjectsOf(const proto::Scene& scene, const mjModel& model);

// Whether a body is a segment of one of the scene's cables.
bool IsOfCable(const proto::Scene& scene, const mjModel& model, int body);

}  // namespace landfall::sim

#pragma once

#include <mujoco/mujoco.h>

#include <vector>

namespace landfall::sim::lanes {

// Two geoms that MuJoCo would test for contact. As in MuJoCo, the first has the lower geom type,
// and normals point from the first to the second.
struct GeomPair {
  int first = 0;
  int second = 0;
  // The model's explicit pair that gives the contact's parameters, or -1 if the geoms give them.
  int explicit_pair = -1;
  // MuJoCo's condim.
  int dimension = 0;
  // A contact acts below the distance `margin_m`. MuJoCo looks for contacts up to `reach_m`.
  double margin_m = 0;
  double reach_m = 0;
};

// All the pairs that pass MuJoCo's filters by contact masks, kinship and exclusions, and in which
// at least one geom can move. The search stops once it has found more than `most`.
std::vector<GeomPair> CandidatePairs(const mjModel& model, size_t most);

// The share of the first geom in the solver parameters of a pair that is not explicit.
double ShareOfFirst(const mjModel& model, const GeomPair& pair);

}  // namespace landfall::sim::lanes

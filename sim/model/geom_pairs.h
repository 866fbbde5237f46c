// MuJoCo's rules for which geoms may touch, for the code that finds contacts without MuJoCo.
#pragma once

#include <mujoco/mujoco.h>

#include <vector>

namespace landfall::sim {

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

// The index of the model's explicit pair of these geoms, or -1.
int ExplicitPairOf(const mjModel& model, int first, int second);

// Whether the geoms are an explicit pair, or pass the filters by masks, kinship and exclusions.
bool MayCollide(const mjModel& model, int first, int second);

// All the pairs that may collide, and in which at least one geom can move. The search stops once it
// has found more than `most`.
std::vector<GeomPair> CandidatePairs(const mjModel& model, size_t most);

// The share of the first geom in the solver parameters of a pair that is not explicit.
double ShareOfFirst(const mjModel& model, const GeomPair& pair);

}  // namespace landfall::sim

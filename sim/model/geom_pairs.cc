#include "sim/model/geom_pairs.h"

#include <algorithm>
#include <set>
#include <utility>

namespace landfall::sim {
namespace {

bool IsParentOf(const mjModel& model, int parent, int child) {
  return model.body_weldid[model.body_parentid[child]] == parent;
}

bool HasContacts(const mjModel& model) {
  return (model.opt.disableflags & (mjDSBL_CONTACT | mjDSBL_CONSTRAINT)) == 0;
}

bool MasksMatch(const mjModel& model, int a, int b) {
  return (model.geom_contype[a] & model.geom_conaffinity[b]) != 0 ||
         (model.geom_contype[b] & model.geom_conaffinity[a]) != 0;
}

bool BodiesCanCollide(const mjModel& model, int first, int second) {
  const int a = model.body_weldid[first];
  const int b = model.body_weldid[second];
  const bool filters_parents = (model.opt.disableflags & mjDSBL_FILTERPARENT) == 0;
  if (filters_parents && a != 0 && b != 0 && (IsParentOf(model, a, b) || IsParentOf(model, b, a)))
    return false;
  const int signature = (std::min(first, second) << 16) + std::max(first, second);
  return std::count(model.exclude_signature, model.exclude_signature + model.nexclude, signature) ==
         0;
}

// Orders the geoms, and adds the pair unless a contact between them could move nothing.
void AddIfMovable(const mjModel& model, GeomPair pair, std::vector<GeomPair>& pairs) {
  if (model.geom_type[pair.first] > model.geom_type[pair.second])
    std::swap(pair.first, pair.second);
  const int a = model.geom_bodyid[pair.first];
  const int b = model.geom_bodyid[pair.second];
  if (model.body_weldid[a] != model.body_weldid[b] &&
      std::max(model.body_treeid[a], model.body_treeid[b]) >= 0 &&
      mjCOLLISIONFUNC[model.geom_type[pair.first]][model.geom_type[pair.second]] != nullptr)
    pairs.push_back(pair);
}

GeomPair PairOfGeoms(const mjModel& model, int a, int b) {
  const int lead = model.geom_priority[a] - model.geom_priority[b];
  const double margin_m = model.geom_margin[a] + model.geom_margin[b];
  return {.first = a,
          .second = b,
          .dimension =
              std::max(lead < 0 ? 0 : model.geom_condim[a], lead > 0 ? 0 : model.geom_condim[b]),
          .margin_m = margin_m,
          .reach_m = margin_m + model.geom_gap[a] + model.geom_gap[b]};
}

}  // namespace

int ExplicitPairOf(const mjModel& model, int first, int second) {
  for (int pair = 0; pair < model.npair; ++pair) {
    if (std::minmax(model.pair_geom1[pair], model.pair_geom2[pair]) == std::minmax(first, second))
      return pair;
  }
  return -1;
}

bool MayCollide(const mjModel& model, int first, int second) {
  const int a = model.geom_bodyid[first];
  const int b = model.geom_bodyid[second];
  if (!HasContacts(model) || model.body_weldid[a] == model.body_weldid[b]) return false;
  return ExplicitPairOf(model, first, second) >= 0 ||
         (MasksMatch(model, first, second) && BodiesCanCollide(model, a, b));
}

std::vector<GeomPair> CandidatePairs(const mjModel& model, size_t most) {
  std::vector<GeomPair> pairs;
  if (!HasContacts(model)) return pairs;
  std::set<std::pair<int, int>> listed;
  for (int id = 0; id < model.npair; ++id) {
    listed.insert(std::minmax(model.pair_geom1[id], model.pair_geom2[id]));
    AddIfMovable(model,
                 {model.pair_geom1[id], model.pair_geom2[id], id, model.pair_dim[id],
                  model.pair_margin[id], model.pair_margin[id] + model.pair_gap[id]},
                 pairs);
  }
  std::vector<int> colliding;
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if ((model.geom_contype[geom] | model.geom_conaffinity[geom]) != 0) colliding.push_back(geom);
  }
  // Each pair is found from a geom that moves, so that much scenery does not take quadratic time.
  const auto moves = [&model](int geom) { return model.body_treeid[model.geom_bodyid[geom]] >= 0; };
  for (const int b : colliding) {
    if (!moves(b) || pairs.size() > most) continue;
    for (const int a : colliding) {
      if (MasksMatch(model, a, b) && (a < b || !moves(a)) && !listed.contains(std::minmax(a, b)) &&
          BodiesCanCollide(model, model.geom_bodyid[a], model.geom_bodyid[b]))
        AddIfMovable(model, PairOfGeoms(model, std::min(a, b), std::max(a, b)), pairs);
    }
  }
  return pairs;
}

double ShareOfFirst(const mjModel& model, const GeomPair& pair) {
  const int lead = model.geom_priority[pair.first] - model.geom_priority[pair.second];
  if (lead != 0) return lead > 0 ? 1 : 0;
  const double first = std::max(model.geom_solmix[pair.first], 0.0);
  const double second = std::max(model.geom_solmix[pair.second], 0.0);
  return first + second < mjMINVAL ? 0.5 : first / (first + second);
}

}  // namespace landfall::sim

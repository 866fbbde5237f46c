// The solver's parameters for each pair of geoms.
#if defined(LANDFALL_LANES_MATERIALS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_MATERIALS_INL_H
#undef LANDFALL_LANES_MATERIALS_INL_H
#else
#define LANDFALL_LANES_MATERIALS_INL_H
#endif

#include <cmath>
#include <vector>

#include "sim/engine/lanes/simd/cones-inl.h"
#include "sim/engine/lanes/simd/table-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// It mixes a pair's parameters when the pair first touches, and keeps them until Forget.
class Materials {
 public:
  Materials(const Plan& plan, const Table& table)
      : plan_(plan), table_(table), materials_(plan.pairs.size()), is_known_(plan.pairs.size()) {}

  void Forget() { std::ranges::fill(is_known_, 0); }

  const Material& Of(const Plan::Pair& pair) {
    const ptrdiff_t index = &pair - plan_.pairs.data();
    if (std::exchange(is_known_[index], 1) == 0) materials_[index] = Mix(pair);
    return materials_[index];
  }

 private:
  // A pyramidal cone's stiffness grows without bound as its friction vanishes. Float32 cannot solve
  // for one that exceeds the effective mass by more than this, and it would not move any less.
  static constexpr float kStiffestRatio = 1e4F;

  template <size_t kSize>
  [[nodiscard]] Vector<kSize> Read(ModelPatch::Field field, ptrdiff_t id) const {
    Vector<kSize> values;
    for (size_t i = 0; i < kSize; ++i) values[i] = (table_.Parameter(field) + kSize * id)[i];
    return values;
  }

  template <size_t kSize>
  [[nodiscard]] Vector<kSize> Blend(ModelPatch::Field field, const Plan::Pair& pair) const {
    const double share = ShareOfFirst(plan_.model, pair);
    Vector<kSize> blend{};
    AddScaled(Read<kSize>(field, pair.first), static_cast<float>(share), blend);
    AddScaled(Read<kSize>(field, pair.second), static_cast<float>(1 - share), blend);
    return blend;
  }

  [[nodiscard]] bool AreEquals(const Plan::Pair& pair) const {
    return plan_.model.geom_priority[pair.first] == plan_.model.geom_priority[pair.second];
  }

  [[nodiscard]] Softness SoftnessOf(const Plan::Pair& pair) const {
    if (pair.explicit_pair >= 0) {
      return {plan_, Read<mjNREF>(&mjModel::pair_solref, pair.explicit_pair),
              Read<mjNIMP>(&mjModel::pair_solimp, pair.explicit_pair)};
    }
    Vector<mjNREF> solref = Blend<mjNREF>(&mjModel::geom_solref, pair);
    const Vector<mjNREF> first = Read<mjNREF>(&mjModel::geom_solref, pair.first);
    const Vector<mjNREF> second = Read<mjNREF>(&mjModel::geom_solref, pair.second);
    // A stiffness and a damping that are given directly are negative, and the stiffer ones win.
    for (int i = 0; i < mjNREF && AreEquals(pair); ++i)
      solref[i] = Select(Min(first[0], second[0]) > 0, solref[i], Min(first[i], second[i]));
    return {plan_, solref, Blend<mjNIMP>(&mjModel::geom_solimp, pair)};
  }

  [[nodiscard]] Vector<5> FrictionOf(const Plan::Pair& pair) const {
    if (pair.explicit_pair >= 0) return Read<5>(&mjModel::pair_friction, pair.explicit_pair);
    Vector<3> friction = Blend<3>(&mjModel::geom_friction, pair);
    for (int i = 0; i < 3 && AreEquals(pair); ++i) {
      friction[i] = Max(Read<3>(&mjModel::geom_friction, pair.first)[i],
                        Read<3>(&mjModel::geom_friction, pair.second)[i]);
    }
    return {friction[0], friction[0], friction[1], friction[2], friction[2]};
  }

  [[nodiscard]] Material Mix(const Plan::Pair& pair) const {
    const mjModel& model = plan_.model;
    const Real bodies = Read<2>(&mjModel::body_invweight0, model.geom_bodyid[pair.first])[0] +
                        Read<2>(&mjModel::body_invweight0, model.geom_bodyid[pair.second])[0];
    // Without friction, the four edges of a pyramid coincide and share the stiffness.
    Material material{SoftnessOf(pair), {1, 0, 0, 0, 0, 0}, 4 * bodies, kStiffestRatio / bodies};
    if (pair.dimension == 1) return material;
    const Vector<5> friction = FrictionOf(pair);
    for (int k = 1; k < pair.dimension; ++k) material.scales[k] = Max(friction[k - 1], mjMINMU);
    const Real sliding = material.scales[1];
    const Real opening =
        sliding * static_cast<float>(1 / std::sqrt(std::max(model.opt.impratio, mjMINVAL)));
    if (model.opt.cone == mjCONE_ELLIPTIC) {
      material.scales[0] = opening;
      material.inverse_weight = bodies * opening * opening;
      material.stiffest = std::numeric_limits<float>::max();
    } else {
      material.inverse_weight = 2 * opening * opening * bodies * MulAdd(sliding, sliding, 1);
    }
    return material;
  }

  const Plan& plan_;
  const Table& table_;
  Buffer<Material> materials_;
  std::vector<uint8_t> is_known_;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

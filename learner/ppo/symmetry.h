// Symmetric networks. Hidden units come in pairs that swap under the mirror, and each weight is
// tied to its image, so the actor mirrors its action when its observation is mirrored and the
// critic's value stays. Averaging a gradient with its image keeps the ties, and equals learning
// from every sample's image too, at no cost per sample (van der Pol and others, 2020).
#pragma once

#include <span>

#include "learner/ppo/state.h"

namespace landfall::ppo {

// Averages every tensor of the layout with its mirror image.
void Symmetrize(const Layout& layout, std::span<float> flat);

// Whether every tensor equals its mirror image, apart from rounding.
bool IsSymmetric(const Layout& layout, std::span<const float> flat);

}  // namespace landfall::ppo

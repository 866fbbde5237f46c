#pragma once

#include <vector>

#include "cli/init/anatomy.h"
#include "cli/init/draft.h"

namespace landfall::init {

// The pairs of bodies that touch in nearly every pose of an arm's joints. That is a flaw of their
// collision shapes, since the real links move freely. It leaves the robot's pose as it was.
BodyPairs LastingOverlaps(const Anatomy& robot, const std::vector<int>& joints);

// Turns off the contacts within these pairs alone, so that the safety layer still guards the
// others. A body without a name cannot be listed, so it turns off all contacts between links.
void ExcludeContacts(const Anatomy& robot, const BodyPairs& pairs, Draft& draft);

}  // namespace landfall::init

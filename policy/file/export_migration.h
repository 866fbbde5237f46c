#pragma once

#include "policy/file/deployment.h"

namespace landfall::policy {

// Works out the safety fields that format 1 of an export did not store. It leaves `safety`
// inconsistent if the stored fields are, and never reads out of bounds.
void MigrateFromVersion1(const ControllerSpec& controller, SafetySpec& safety);

}  // namespace landfall::policy

#pragma once

#include "policy/file/deployment.h"
#include "task/environment/environment.h"
#include "transfer/eval/scenario.h"

namespace landfall::transfer {

// Sets the box in which an arm's tool has to stay (docs/safety.md). `spec` must have its commands.
void AddWorkspace(const Scenario& scenario, task::Environment& environment,
                  policy::SafetySpec& spec);

}  // namespace landfall::transfer

#pragma once

#include "learner/replicas/replica_service.h"
#include "learner/training/team.h"

namespace landfall::learner {

// Makes teams that share each update with the replicas of `service`, which must outlive them. If a
// replica is lost, the others do the update again. `own_threads` is the learner's own number.
MakeTeam TeamsWithReplicas(ReplicaService& service, int own_threads);

}  // namespace landfall::learner

#pragma once

#include <span>
#include <string>
#include <vector>

#include "proto/identify.pb.h"
#include "transfer/eval/trials.h"
#include "transfer/replay/replay.h"

namespace landfall::transfer {

// The ranges that a policy's inputs cover in simulation, under its training conditions.
class Envelope {
 public:
  static absl::StatusOr<Envelope> Survey(const Subject& subject, const ExecutionOptions& execution);

  [[nodiscard]] const Episodes& episodes() const { return episodes_; }

  // Returns a finding for each input that is well outside the envelope for over 10% of the time.
  // The finding advises widening the randomizer `suspect`. If that is empty, it names the
  // randomizer that drives the input furthest.
  [[nodiscard]] std::vector<proto::Discrepancy> Excursions(std::span<const Recording> recordings,
                                                           const std::string& suspect) const;

 private:
  [[nodiscard]] std::string MostCorrelatedRandomizer(size_t value, bool upwards) const;

  std::shared_ptr<const task::Task> task_;
  Episodes episodes_;
  // The range that each input value covered, as [episodes, input values].
  std::vector<std::vector<task::Range>> visited_;
};

}  // namespace landfall::transfer

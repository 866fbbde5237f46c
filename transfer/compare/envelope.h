#pragma once

#include <span>
#include <string>
#include <vector>

#include "proto/identify.pb.h"
#include "transfer/eval/trials.h"
#include "transfer/identify/replay.h"

namespace landfall::transfer {

// What a policy's inputs visit in simulation, under the conditions that it was trained with.
class Envelope {
 public:
  static absl::StatusOr<Envelope> Survey(const Subject& subject, const ExecutionOptions& execution);

  [[nodiscard]] const Episodes& episodes() const { return episodes_; }

  // A finding for each input that is well outside it for over 10% of the time. `suspect` is the
  // randomizer to widen, if one is known; otherwise it is the one that drives that input furthest.
  [[nodiscard]] std::vector<proto::Discrepancy> Excursions(std::span<const Recording> recordings,
                                                           const std::string& suspect) const;

 private:
  [[nodiscard]] std::string Driver(size_t value, bool upwards) const;

  std::shared_ptr<const task::Task> task_;
  Episodes episodes_;
  // By episode, and by value of the inputs.
  std::vector<std::vector<task::Range>> visited_;
};

}  // namespace landfall::transfer

#include "common/rpc/refusals.h"

#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "proto/fleet.grpc.pb.h"
#include "proto/replica.grpc.pb.h"

namespace landfall::rpc {
namespace {

constexpr absl::Duration kRefusalLogInterval = absl::Seconds(10);

}  // namespace

Refusals::Refusals(telemetry::Metrics& metrics, std::string role,
                   std::initializer_list<const char*> reasons)
    : role_(std::move(role)), series_(metrics, {{"role", role_}}) {
  for (const char* reason : reasons) {
    tallies_[reason].count = &series_.Counter(
        "refused_calls_total", "Calls that the learner turned away.", {{"reason", reason}});
  }
}

void Refusals::Note(const std::string& reason, std::string_view address,
                    const absl::Status& refusal) {
  const absl::MutexLock lock(mutex_);
  Tally& tally = tallies_.at(reason);
  tally.count->Increment();
  const absl::Time now = absl::Now();
  if (now < tally.next_log) return;
  tally.next_log = now + kRefusalLogInterval;
  LOG(WARNING) << "turned away a " << role_ << (address.empty() ? "" : " at ") << address << ": "
               << refusal.message();
}

TokenRefusals::TokenRefusals(telemetry::Metrics& metrics)
    : workers_(metrics, "worker", {"token"}),
      replicas_(metrics, "replica", {"token"}),
      users_(metrics, "user", {"token"}) {}

void TokenRefusals::Note(std::string_view method, const absl::Status& refusal) {
  const auto calls = [method](const char* service) {
    return method.starts_with(absl::StrCat("/", service, "/"));
  };
  Refusals* refusals = &users_;
  if (calls(proto::Fleet::service_full_name())) refusals = &workers_;
  if (calls(proto::Replication::service_full_name())) refusals = &replicas_;
  // gRPC does not tell a check of tokens where the call comes from.
  refusals->Note("token", /*address=*/"", refusal);
}

}  // namespace landfall::rpc

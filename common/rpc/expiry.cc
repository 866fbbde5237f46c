#include "common/rpc/expiry.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <algorithm>
#include <ctime>
#include <utility>
#include <vector>

#include "absl/log/log.h"
#include "absl/time/clock.h"
#include "common/rpc/openssl_handles.h"

namespace landfall::rpc {
namespace {

constexpr absl::Duration kNotice = absl::Hours(30 * 24);

// The expiry time of each certificate in `pem`, earliest first.
std::vector<absl::Time> Expiries(const std::string& pem) {
  const BioPtr source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  std::vector<absl::Time> expiries;
  while (const CertificatePtr certificate{
      PEM_read_bio_X509(source.get(), nullptr, nullptr, nullptr)}) {
    if (std::tm time{}; ASN1_TIME_to_tm(X509_get0_notAfter(certificate.get()), &time) == 1)
      expiries.push_back(absl::FromTM(time, absl::UTCTimeZone()));
  }
  // OpenSSL reports the end of the text as an error, which would confuse this thread's next call.
  ERR_clear_error();
  std::ranges::sort(expiries);
  return expiries;
}

}  // namespace

absl::Time ExpiryOf(const ServerCredentials& credentials) {
  const std::vector<absl::Time> expiries = Expiries(credentials.certificate);
  return expiries.empty() ? absl::UnixEpoch() : expiries.front();
}

absl::Time ExpiryOf(const ClientCredentials& credentials) {
  const std::vector<absl::Time> expiries = Expiries(credentials.trusted_certificates);
  return expiries.empty() ? absl::UnixEpoch() : expiries.back();
}

void WarnOfExpiry(const std::string& file, absl::Time expiry) {
  const absl::Duration left = expiry - absl::Now();
  LOG_IF(WARNING, left < kNotice)
      << file << (left > absl::ZeroDuration() ? " expires on " : " expired on ")
      << absl::FormatTime("%Y-%m-%d at %H:%M UTC", expiry, absl::UTCTimeZone())
      << "; connections fail after that. Make new files with `landfall credentials`, give each "
         "side its own, and restart the learner";
}

ExpiryWarning::ExpiryWarning(std::string file)
    : file_(std::move(file)), ticker_(absl::Hours(24), [this] {
        const absl::MutexLock lock(mutex_);
        WarnOfExpiry(file_, expiry_);
      }) {}

void ExpiryWarning::Set(absl::Time expiry) {
  const absl::MutexLock lock(mutex_);
  if (std::exchange(expiry_, expiry) != expiry) WarnOfExpiry(file_, expiry);
}

}  // namespace landfall::rpc

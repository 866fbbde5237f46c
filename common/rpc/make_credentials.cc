#include "common/rpc/make_credentials.h"

#include <arpa/inet.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/output_folder.h"
#include "common/base/text.h"
#include "common/rpc/credentials.h"
#include "common/rpc/openssl_handles.h"

namespace landfall::rpc {
namespace {

namespace fs = std::filesystem;

struct Identity {
  KeyPtr key;
  CertificatePtr certificate;
};

struct CredentialsFile {
  const char* name;
  std::string contents;
  // A secret file is readable by its owner alone.
  bool is_secret = true;
};

// Makes a key and a certificate that is signed by `issuer`, or self-signed if `issuer` is null.
// With checked arguments OpenSSL fails only when it is out of memory.
Identity Issue(const std::string& name, const std::vector<std::pair<int, std::string>>& extensions,
               int valid_days, const Identity* issuer) {
  Identity identity{KeyPtr(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")),
                    CertificatePtr(X509_new())};
  CHECK(identity.key != nullptr && identity.certificate != nullptr);
  X509* certificate = identity.certificate.get();
  const Identity& signer = issuer != nullptr ? *issuer : identity;
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), issuer != nullptr ? 2 : 1);
  // The certificate is valid from yesterday, for machines whose clocks are behind.
  X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr);
  X509_time_adj_ex(X509_getm_notAfter(certificate), valid_days, 0, nullptr);
  X509_set_pubkey(certificate, identity.key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get()));
  X509V3_CTX context{};
  X509V3_set_ctx(&context, signer.certificate.get(), certificate, nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const ExtensionPtr extension(X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
    CHECK(extension != nullptr && X509_add_ext(certificate, extension.get(), -1) == 1) << value;
  }
  CHECK_GT(X509_sign(certificate, signer.key.get(), EVP_sha256()), 0);
  return identity;
}

template <typename Write>
std::string Pem(const Write& write) {
  const BioPtr memory(BIO_new(BIO_s_mem()));
  CHECK_EQ(write(memory.get()), 1);
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

std::string CertificatePem(const Identity& identity) {
  return Pem([&identity](BIO* out) { return PEM_write_bio_X509(out, identity.certificate.get()); });
}

absl::StatusOr<std::string> AlternativeNames(const std::vector<std::string>& hosts) {
  std::string names;
  for (const std::string& host : hosts) {
    in6_addr parsed{};
    const bool is_ip = inet_pton(AF_INET, host.c_str(), &parsed) == 1 ||
                       inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
    const auto fits_name = [](char c) {
      return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' || c == '*';
    };
    if (!is_ip && (host.empty() || host.size() > 253 || !std::ranges::all_of(host, fits_name))) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--host: ", Quoted(host), " is not a host name or an IP address; leave out any port"));
    }
    absl::StrAppend(&names, names.empty() ? "" : ",", is_ip ? "IP:" : "DNS:", host);
  }
  return names;
}

}  // namespace

std::string RandomToken() {
  std::string bytes(32, '\0');
  CHECK_EQ(
      RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(bytes.size())),
      1);
  return absl::BytesToHexString(bytes);
}

absl::StatusOr<proto::CredentialsReport> MakeCredentials(const fs::path& folder,
                                                         std::vector<std::string> hosts,
                                                         int valid_days) {
  for (const char* own : {"localhost", "127.0.0.1", "::1"}) {
    if (std::ranges::find(hosts, own) == hosts.end()) hosts.emplace_back(own);
  }
  ABSL_ASSIGN_OR_RETURN(const std::string names, AlternativeNames(hosts));
  // Even unedited credentials are never replaced, since that would lock out all who hold them.
  ABSL_RETURN_IF_ERROR(CheckUnusedFolder(folder));
  ABSL_RETURN_IF_ERROR(CreateFolders(folder));
  std::error_code error;
  fs::permissions(folder, fs::perms::owner_all, error);
  if (error)
    return absl::ErrnoToStatus(error.value(),
                               "cannot restrict the permissions of " + folder.string());

  const Identity authority = Issue("Landfall authority " + RandomToken().substr(0, 8),
                                   {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                    {NID_key_usage, "critical,keyCertSign"},
                                    {NID_subject_key_identifier, "hash"}},
                                   valid_days, nullptr);
  const Identity learner = Issue("Landfall learner",
                                 {{NID_basic_constraints, "critical,CA:FALSE"},
                                  {NID_key_usage, "critical,digitalSignature"},
                                  {NID_ext_key_usage, "serverAuth"},
                                  {NID_authority_key_identifier, "keyid"},
                                  {NID_subject_alt_name, names}},
                                 valid_days, &authority);
  const std::string key = Pem([&learner](BIO* out) {
    return PEM_write_bio_PrivateKey(out, learner.key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });

  proto::CredentialsReport report;
  report.set_folder(folder.string());
  report.mutable_hosts()->Assign(hosts.begin(), hosts.end());
  for (const auto& [name, contents, is_secret] :
       {CredentialsFile{kAuthorityFile, CertificatePem(authority), /*is_secret=*/false},
        {kCertificateFile, CertificatePem(learner), /*is_secret=*/false},
        {kKeyFile, key},
        {kWorkerTokenFile, RandomToken() + "\n"},
        {kUserTokenFile, RandomToken() + "\n"}}) {
    ABSL_RETURN_IF_ERROR(WriteFileAtomically(folder / name, contents));
    if (is_secret)
      fs::permissions(folder / name, fs::perms::owner_read | fs::perms::owner_write, error);
    report.add_files(name);
  }
  return report;
}

}  // namespace landfall::rpc

#pragma once

#include <openssl/bio.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

#include <memory>

namespace landfall::rpc {

struct OpensslDeleter {
  void operator()(BIO* bio) const { BIO_free(bio); }
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
  void operator()(X509* certificate) const { X509_free(certificate); }
  void operator()(X509_EXTENSION* extension) const { X509_EXTENSION_free(extension); }
};

using BioPtr = std::unique_ptr<BIO, OpensslDeleter>;
using KeyPtr = std::unique_ptr<EVP_PKEY, OpensslDeleter>;
using CertificatePtr = std::unique_ptr<X509, OpensslDeleter>;
using ExtensionPtr = std::unique_ptr<X509_EXTENSION, OpensslDeleter>;

}  // namespace landfall::rpc

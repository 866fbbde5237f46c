#include "common/rpc/credentials.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/table.h"
#include "common/rpc/make_credentials.h"

namespace landfall::cli {
namespace {

struct Credentials {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText("--out", "DIR", folder, "A new or empty folder for the credentials");
    arguments.Texts(
        "--host", "NAME", hosts,
        "A host name or address that clients use to reach the learner; may be repeated");
    arguments.Number("--days", 1, 36'500, days, "How many days the certificate is valid for");
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const proto::CredentialsReport report,
                          rpc::MakeCredentials(folder, hosts, days));
    const Rows needs = {
        {"the learner", absl::StrJoin({rpc::kCertificateFile, rpc::kKeyFile, rpc::kWorkerTokenFile,
                                       rpc::kUserTokenFile},
                                      ", ")},
        {"workers", absl::StrJoin({rpc::kAuthorityFile, rpc::kWorkerTokenFile}, ", ")},
        {"users", absl::StrJoin({rpc::kAuthorityFile, rpc::kUserTokenFile}, ", ")}};
    output.Print(
        report,
        absl::StrCat(
            "wrote credentials for ", absl::StrJoin(report.hosts(), ", "), " to ", folder,
            "\nGive each program a folder with these files, and pass it as --credentials:\n",
            Table(needs, "  ")));
    return absl::OkStatus();
  }

  std::string folder;
  std::vector<std::string> hosts;
  int days = 825;
};

}  // namespace

program::Command CredentialsCommand() {
  return program::MakeCommand<Credentials>(
      "credentials", "Make the certificate and tokens for a learner that serves other machines.",
      "landfall credentials --out secrets --host learner.example.org");
}

}  // namespace landfall::cli

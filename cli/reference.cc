#include "cli/check/reference.h"
#include "cli/commands.h"
#include "proto/report.pb.h"

namespace landfall::cli {
namespace {

struct Reference {
  static void Declare(program::Arguments& /*arguments*/) {}

  static absl::Status Run(program::Output& output) {
    proto::ReferenceReport report;
    report.set_markdown(task::ReferenceMarkdown());
    output.Print(report, report.markdown());
    return absl::OkStatus();
  }
};

}  // namespace

program::Command ReferenceCommand() {
  return program::MakeCommand<Reference>(
      "reference", "Print every key and term of an experiment file, as Markdown.",
      "landfall reference | less");
}

}  // namespace landfall::cli

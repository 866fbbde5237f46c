#include "cli/check/schema.h"
#include "cli/commands.h"
#include "proto/report.pb.h"

namespace landfall::cli {
namespace {

struct Schema {
  static void Declare(program::Arguments& /*arguments*/) {}

  static absl::Status Run(program::Output& output) {
    // The schema is already JSON, so --json must not wrap it in a report.
    output.json = false;
    output.Print(proto::ReferenceReport(), task::JsonSchema());
    return absl::OkStatus();
  }
};

}  // namespace

program::Command SchemaCommand() {
  return program::MakeCommand<Schema>("schema",
                                      "Print a JSON Schema of experiment files, for editors.",
                                      "landfall schema > landfall.schema.json");
}

}  // namespace landfall::cli

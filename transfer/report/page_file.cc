#include "transfer/report/page_file.h"

#include "common/base/text.h"

namespace landfall::transfer {
namespace {

// The first lines of a page from release 0.1, which wrote no checksums. OutputFile recognizes such
// a page by them.
constexpr const char* kStartInRelease01 = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430;)";

}  // namespace

absl::StatusOr<OutputFile> ClaimPageFile(const std::string& command, const std::string& out,
                                         const std::filesystem::path& usual) {
  const std::filesystem::path file = out.empty() ? usual : std::filesystem::path(out);
  if (file.extension() != ".html")
    return absl::InvalidArgumentError("--out: " + Quoted(file.string()) +
                                      " must be a file that ends in .html");
  return OutputFile::Claim(file, {.command = command,
                                  .format = OutputFormat::kHtml,
                                  .start_in_release_0_1 = kStartInRelease01});
}

}  // namespace landfall::transfer

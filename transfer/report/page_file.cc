#include "transfer/report/page_file.h"

#include "absl/status/status_macros.h"
#include "common/base/files.h"
#include "common/base/text.h"

namespace landfall::transfer {

absl::StatusOr<std::filesystem::path> PreparePageFile(const std::string& out,
                                                      const std::filesystem::path& usual) {
  std::filesystem::path file = out.empty() ? usual : std::filesystem::path(out);
  if (std::error_code missing;
      file.extension() != ".html" || std::filesystem::is_directory(file, missing))
    return absl::InvalidArgumentError("--out: " + Quoted(file.string()) +
                                      " must be a file that ends in .html");
  ABSL_RETURN_IF_ERROR(CreateFolders(std::filesystem::absolute(file).parent_path()));
  return file;
}

}  // namespace landfall::transfer

#include "sim/model/model_files.h"

#include <tinyxml2.h>

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace landfall::sim {

namespace fs = std::filesystem;

namespace {

// Whether `contents` is XML with an <include> or a <model>, for which MuJoCo opens another file.
// MuJoCo does not say why it opens a file or when it has finished parsing one, so the depth of its
// recursion can only be bounded from the contents. They are parsed with the library that MuJoCo
// uses, so that every spelling of a tag that MuJoCo accepts is counted.
bool IncludesOtherFiles(std::string_view contents) {
  struct Finder : tinyxml2::XMLVisitor {
    bool VisitEnter(const tinyxml2::XMLElement& element,
                    const tinyxml2::XMLAttribute* /*attribute*/) override {
      found = found || absl::EqualsIgnoreCase(element.Name(), "include") ||
              absl::EqualsIgnoreCase(element.Name(), "model");
      return !found;
    }
    bool found = false;
  } finder;
  tinyxml2::XMLDocument document;
  if (document.Parse(contents.data(), contents.size()) == tinyxml2::XML_SUCCESS)
    document.Accept(&finder);
  return finder.found;
}

}  // namespace

std::string ModelLimitsText() {
  return absl::StrCat("a model may have ", kMaxModelFiles, " files and ", kMaxModelBytes >> 20,
                      " MiB");
}

ModelFiles::ModelFiles(const fs::path& model, Reader read) : read_(std::move(read)) {
  mjp_defaultResourceProvider(&provider_);
  provider_.data = this;
  provider_.mount = [](mjResource* /*resource*/) { return 1; };
  provider_.open = [](mjResource* resource) {
    resource->data = static_cast<ModelFiles*>(resource->provider->data)->Open(resource->name);
    return resource->data != nullptr ? 1 : 0;
  };
  provider_.read = [](mjResource* resource, const void** buffer) {
    const auto& contents = *static_cast<const std::string*>(resource->data);
    *buffer = contents.data();
    return static_cast<int>(contents.size());
  };
  provider_.close = [](mjResource* resource) { resource->data = nullptr; };
  // Every file is reported as modified, because MuJoCo caches meshes by path across models and two
  // bundles may use the same path.
  provider_.modified = [](const mjResource* /*resource*/, const char* /*timestamp*/) { return 1; };

  // MuJoCo reads from the disk any path that no mount covers, and a mount at "/" covers only paths
  // like "//etc". So every top-level folder is mounted too.
  mj_defaultVFS(&vfs_);
  for (const char* odd_root : {"/", "/.."}) mj_mountVFS(&vfs_, odd_root, &provider_);
  mj_mountVFS(&vfs_, ("/" / *model.relative_path().begin()).c_str(), &provider_);
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator("/", unreadable)) {
    mj_mountVFS(&vfs_, entry.path().c_str(), &provider_);
  }
}

ModelFiles::~ModelFiles() { mj_deleteVFS(&vfs_); }

std::map<fs::path, std::string> ModelFiles::TakeFiles() {
  const absl::MutexLock lock(mutex_);
  return std::exchange(files_, {});
}

absl::Status ModelFiles::limit_error() const {
  const absl::MutexLock lock(mutex_);
  return limit_error_;
}

absl::Status ModelFiles::last_read_error() const {
  const absl::MutexLock lock(mutex_);
  return last_read_error_;
}

std::string* ModelFiles::Open(const fs::path& path) {
  const absl::MutexLock lock(mutex_);
  const fs::path normal = path.lexically_normal();
  if (const auto known = files_.find(normal); known != files_.end()) return &known->second;
  absl::StatusOr<std::string> contents = read_(normal);
  if (!contents.ok()) {
    last_read_error_ = contents.status();
    return nullptr;
  }
  bytes_ += contents->size();
  if (bytes_ > kMaxModelBytes || files_.size() >= kMaxModelFiles) {
    limit_error_.Update(absl::InvalidArgumentError(
        absl::StrCat(ModelLimitsText(), ", and with ", normal.filename().string(), " it has ",
                     files_.size() + 1, " files and ", bytes_, " bytes")));
    return nullptr;
  }
  if (IncludesOtherFiles(*contents) && ++including_ > kMaxIncludingFiles) {
    limit_error_.Update(absl::InvalidArgumentError(absl::StrCat(
        "at most ", kMaxIncludingFiles, " of a model's files may include other files, and ",
        normal.filename().string(), " exceeds that limit")));
    return nullptr;
  }
  return &(files_[normal] = *std::move(contents));
}

}  // namespace landfall::sim

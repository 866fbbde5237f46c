// Takes the scene's scans into a bundle. The work is done by the program landfall-scan, so that
// nothing else needs its libraries, and a scan on which they crash ends in an error.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/config/key_error.h"
#include "proto/experiment.pb.h"

namespace landfall::sim {

// Replaces each `mesh` by its convex parts and `scene.terrain.file` by its grid of heights, and
// removes the keys that said how to read them. A file that is already one of those is kept.
absl::StatusOr<proto::Bundle> WithScans(proto::Bundle bundle);

// Decodes the bundle's file `path`, which `key` names.
template <typename T>
absl::StatusOr<T> DecodeBundled(const proto::Bundle& bundle, const std::string& path,
                                const config::KeyPath& key,
                                absl::StatusOr<T> (*decode)(std::string_view)) {
  const auto found = std::ranges::find(bundle.files(), path, &proto::BundleFile::path);
  if (found == bundle.files().end()) return key.Error("the bundle has no file " + Quoted(path));
  absl::StatusOr<T> decoded = decode(found->contents());
  if (decoded.ok()) return decoded;
  return key.Error(absl::StrCat(Quoted(path), " ", decoded.status().message()));
}

}  // namespace landfall::sim

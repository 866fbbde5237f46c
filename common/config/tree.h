#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace landfall::config {

// A file, or a command-line override.
struct Source {
  std::string name;
  // The folder that paths in this source are relative to.
  std::filesystem::path folder;
};

struct Location {
  std::shared_ptr<const Source> source;
  // The line number, counted from 1, or 0 if the source has no lines.
  int line = 0;

  // The location for a message, as in "walk.yaml:12".
  [[nodiscard]] std::string ToString() const;
};

// A YAML value with its aliases and merge keys expanded, which remembers where it was written.
struct Tree {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMapping };

  Kind kind = Kind::kNull;
  // The value's key, if its parent is a mapping.
  std::string key;
  // A scalar's text. For a null, "null" if it was written out and empty if the value was left
  // blank.
  std::string text;
  // A quoted scalar is text, whatever it looks like.
  bool quoted = false;
  std::vector<Tree> children;
  Location location;

  // The child with this key, or null if there is none or this is not a mapping.
  [[nodiscard]] const Tree* Find(std::string_view child_key) const;
  Tree* Find(std::string_view child_key);

  // Describes the value for a message, as in "a list" or "'abc'".
  [[nodiscard]] std::string Describe() const;
};

// Merges `overlay` into `base`. Mappings merge key by key, with new keys last; anything else is
// replaced. A written null removes its key from `base`, and a blank value changes nothing.
void Merge(Tree overlay, Tree& base);

}  // namespace landfall::config

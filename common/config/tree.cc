#include "common/config/tree.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace landfall::config {

std::string Location::ToString() const {
  if (source == nullptr) return "the defaults";
  return line > 0 ? absl::StrCat(source->name, ":", line) : source->name;
}

const Tree* Tree::Find(std::string_view child_key) const {
  if (kind != Kind::kMapping) return nullptr;
  const auto found = std::ranges::find(children, child_key, &Tree::key);
  return found == children.end() ? nullptr : &*found;
}

Tree* Tree::Find(std::string_view child_key) {
  return const_cast<Tree*>(std::as_const(*this).Find(child_key));
}

std::string Tree::Describe() const {
  if (kind == Kind::kList) return "a list";
  if (kind == Kind::kMapping) return "a mapping";
  if (kind == Kind::kNull) return "nothing";
  return quoted ? absl::StrCat("the quoted text ", Quoted(text)) : Quoted(text);
}

void Merge(Tree overlay, Tree& base) {
  if (overlay.kind != Tree::Kind::kMapping || base.kind != Tree::Kind::kMapping) {
    base = std::move(overlay);
    return;
  }
  for (Tree& child : overlay.children) {
    const auto existing = std::ranges::find(base.children, child.key, &Tree::key);
    if (existing == base.children.end()) {
      // A null that removes nothing stays, to be reported: it may be a misspelt key.
      base.children.push_back(std::move(child));
    } else if (child.kind == Tree::Kind::kNull && !child.text.empty()) {
      base.children.erase(existing);
    } else if (child.kind != Tree::Kind::kNull) {
      Merge(std::move(child), *existing);
    }
  }
}

}  // namespace landfall::config

#include "common/config/key_error.h"

#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace landfall::config {
namespace {

constexpr std::string_view kPayloadType = "landfall/key_path";
// Keys may hold dots, but never a line break.
constexpr std::string_view kSeparator = "\n";

const Tree* Step(const Tree& from, std::string_view step) {
  size_t index = 0;
  if (from.kind == Tree::Kind::kList && absl::SimpleAtoi(step, &index)) {
    return index < from.children.size() ? &from.children[index] : nullptr;
  }
  return from.Find(step);
}

}  // namespace

KeyPath KeyPath::operator/(std::string_view key) const {
  KeyPath longer = *this;
  longer.steps_.emplace_back(key);
  return longer;
}

KeyPath KeyPath::operator/(int index) const { return *this / absl::StrCat(index); }

std::string KeyPath::ToString() const {
  constexpr size_t kLongest = 200;
  return absl::Utf8SafeCHexEscape(absl::StrJoin(steps_, ".").substr(0, kLongest));
}

absl::Status KeyPath::Error(std::string_view message) const {
  absl::Status error = absl::InvalidArgumentError(
      steps_.empty() ? std::string(message) : absl::StrCat(ToString(), ": ", message));
  error.SetPayload(kPayloadType, absl::Cord(absl::StrJoin(steps_, kSeparator)));
  return error;
}

absl::Status Locate(const absl::Status& status, const Tree& root) {
  const auto payload = status.GetPayload(kPayloadType);
  if (!payload) return status;
  const Tree* deepest = &root;
  for (const std::string_view step : absl::StrSplit(std::string(*payload), kSeparator)) {
    const Tree* next = Step(*deepest, step);
    if (next == nullptr) break;
    deepest = next;
  }
  return {status.code(), absl::StrCat(deepest->location.ToString(), ": ", status.message())};
}

}  // namespace landfall::config

#include "common/config/yaml_reader.h"

#include <utf8_validity.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/numeric/bits.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/base/packed.h"
#include "common/base/text.h"

namespace landfall::config {
namespace {

using Kind = Tree::Kind;

bool IsOpenQuote(std::string_view rest) {
  return (rest.starts_with('"') || rest.starts_with('\'')) &&
         rest.find(rest.front(), 1) == std::string_view::npos;
}

// Builds a Tree from the parser's events. yaml-cpp's own nodes would hide duplicate keys and
// expand aliases without a limit. Errors are thrown, since nothing else stops the parser.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, std::shared_ptr<const Source> source, bool numbered)
      : text_(text), source_(std::move(source)), numbered_(numbered) {}

  Tree TakeRoot() { return std::move(root_); }

  [[nodiscard]] Location At(const YAML::Mark& mark) const {
    return {source_, numbered_ ? mark.line + 1 : 0};
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // A closing "---" makes an empty document, which does no harm.
    if (open_.empty()) return;
    Tree value = NewValue(Kind::kNull, mark, "");
    if (IsWrittenNull(mark)) value.text = "null";
    Complete(std::move(value), anchor, mark);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    Tree value = NewValue(Kind::kScalar, mark, tag);
    value.text = text;
    value.quoted = tag == "!";
    // The parser lets a quote that is never closed swallow the rest of the file.
    if (value.quoted && mark.pos >= 0 &&
        IsOpenQuote(text_.substr(std::min<size_t>(mark.pos, text_.size())))) {
      Fail(mark, "the quote that starts here is never closed");
    }
    CountAgainstLimits(mark, 0, text.size());
    Complete(std::move(value), anchor, mark);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      Fail(mark, "an alias cannot be used inside the value that it names");
    CountAliasAgainstLimits(mark, found->second, static_cast<int>(open_.size()));
    Complete(found->second, YAML::NullAnchor, mark);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({NewValue(Kind::kList, mark, tag), anchor, mark});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({NewValue(Kind::kMapping, mark, tag), anchor, mark});
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Collection {
    Tree value;
    YAML::anchor_t anchor;
    YAML::Mark mark;
    // A key whose value is still to come.
    std::optional<Tree> key;
    // The entries that `<<` merges into this mapping.
    std::vector<Tree> merged;
  };

  [[noreturn]] static void Fail(const YAML::Mark& mark, const std::string& message) {
    throw YAML::ParserException(mark, message);
  }

  // The parser reports a blank value at the token after it, and a written null at the word itself.
  [[nodiscard]] bool IsWrittenNull(const YAML::Mark& mark) const {
    if (mark.pos < 0 || std::cmp_greater_equal(mark.pos, text_.size())) return false;
    const std::string_view rest = text_.substr(mark.pos);
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n,]}"));
    return word == "~" || word == "null" || word == "Null" || word == "NULL";
  }

  void CountAgainstLimits(const YAML::Mark& mark, int values, size_t bytes) {
    values_ += values;
    bytes_ += bytes;
    if (values_ > kMaxYamlValues || bytes_ > 4 * kMaxYamlBytes) {
      Fail(mark, absl::StrCat("with its aliases expanded, the file has more than ",
                              WithCommas(kMaxYamlValues), " values or 4 MiB of text"));
    }
  }

  static void CheckDepth(const YAML::Mark& mark, int depth) {
    if (depth > kMaxYamlDepth) {
      Fail(mark, absl::StrCat("values are nested more than ", kMaxYamlDepth, " deep"));
    }
  }

  void CountAliasAgainstLimits(const YAML::Mark& mark, const Tree& value, int depth) {
    CheckDepth(mark, depth);
    CountAgainstLimits(mark, 1, value.key.size() + value.text.size());
    for (const Tree& child : value.children) CountAliasAgainstLimits(mark, child, depth + 1);
  }

  Tree NewValue(Kind kind, const YAML::Mark& mark, const std::string& tag) {
    if (tag.size() > 1) Fail(mark, absl::StrCat("the tag ", Quoted(tag), " is not supported"));
    if (open_.empty() && root_.kind != Kind::kNull) {
      Fail(mark, "a second YAML document starts here; a file may hold only one");
    }
    CheckDepth(mark, static_cast<int>(open_.size()));
    CountAgainstLimits(mark, 1, 0);
    return {.kind = kind, .location = At(mark)};
  }

  void Close() {
    Collection closed = std::move(open_.back());
    open_.pop_back();
    // Merged keys come first, so that the mapping's own patterns override them.
    std::vector<Tree>& children = closed.value.children;
    std::erase_if(closed.merged, [&](const Tree& child) { return closed.value.Find(child.key); });
    children.insert(children.begin(), closed.merged.begin(), closed.merged.end());
    Complete(std::move(closed.value), closed.anchor, closed.mark);
  }

  void Complete(Tree value, YAML::anchor_t anchor, const YAML::Mark& mark) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (open_.empty()) {
      root_ = std::move(value);
      return;
    }
    Collection& parent = open_.back();
    if (parent.value.kind == Kind::kList) {
      parent.value.children.push_back(std::move(value));
    } else if (!parent.key) {
      CheckKey(value, parent, mark);
      parent.key = std::move(value);
    } else {
      if (parent.key->text == "<<" && !parent.key->quoted) {
        AddMerged(std::move(value), parent, mark);
      } else {
        value.key = parent.key->text;
        value.location = parent.key->location;
        parent.value.children.push_back(std::move(value));
      }
      parent.key.reset();
    }
  }

  static void CheckKeyCount(const Collection& mapping, const YAML::Mark& mark) {
    if (mapping.value.children.size() + mapping.merged.size() >= kMaxMappingKeys) {
      Fail(mark, absl::StrCat("a mapping has more than ", WithCommas(kMaxMappingKeys), " keys"));
    }
  }

  static void CheckKey(const Tree& key, const Collection& mapping, const YAML::Mark& mark) {
    if (key.kind != Kind::kScalar) Fail(mark, "a key must be a name, not " + key.Describe());
    if (const Tree* first = mapping.value.Find(key.text)) {
      Fail(mark, absl::StrCat("duplicate key ", Quoted(key.text), ", first at ",
                              first->location.ToString()));
    }
    CheckKeyCount(mapping, mark);
  }

  // As YAML defines `<<`: of several mappings, the first that has a key supplies it.
  static void AddMerged(Tree value, Collection& mapping, const YAML::Mark& mark) {
    if (value.kind != Kind::kList && value.kind != Kind::kMapping) {
      Fail(mark, "'<<' takes a mapping or a list of mappings, not " + value.Describe());
    }
    for (Tree& child : value.children) {
      if (value.kind == Kind::kList) {
        AddMerged(std::move(child), mapping, mark);
      } else if (std::ranges::find(mapping.merged, child.key, &Tree::key) == mapping.merged.end()) {
        CheckKeyCount(mapping, mark);
        mapping.merged.push_back(std::move(child));
      }
    }
  }

  std::string_view text_;
  std::shared_ptr<const Source> source_;
  bool numbered_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Tree> anchors_;
  Tree root_;
  int values_ = 0;
  size_t bytes_ = 0;
};

// Windows editors save "Unicode" as UTF-16 with a byte order mark. yaml-cpp can decode that, but
// its marks are then offsets into UTF-8 text that it does not expose, and TreeBuilder must read the
// text at a mark to tell `key: null` from `key:`. So the standard library converts the text first.
// Invalid UTF-16 is returned unchanged, and fails the check for UTF-8.
std::string AsUtf8(std::string_view text) {
  const bool big_endian = text.starts_with("\xFE\xFF");
  if (!big_endian && !text.starts_with("\xFF\xFE")) {
    return std::string(absl::StripPrefix(text, "\xEF\xBB\xBF"));
  }
  std::vector<char16_t> units = Unpacked<char16_t>(text.substr(2));
  if (big_endian) std::ranges::transform(units, units.begin(), absl::byteswap<char16_t>);
  try {
    return std::filesystem::path(units.begin(), units.end()).string();
  } catch (const std::filesystem::filesystem_error&) {
    return std::string(text);
  }
}

// yaml-cpp ends lines at LF and CRLF only.
std::string Normalized(std::string_view text) {
  return absl::StrReplaceAll(AsUtf8(text), {{"\r\n", "\n"}, {"\r", "\n"}});
}

// Advice to append to a parser error. yaml-cpp has no error codes, so its message is compared with
// the constants that it declares. The result chooses only which advice is printed.
std::string Hint(const YAML::Exception& error, std::string_view text) {
  const size_t at = std::min<size_t>(std::max(error.mark.pos, 0), text.size());
  const size_t line_start = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
  const std::string_view line = text.substr(line_start, text.find('\n', at) - line_start);
  if (line.starts_with('\t')) return "; indent with spaces, not tabs";
  if (text.find("\u00A0") != std::string_view::npos)
    return "; the file has non-breaking spaces, which YAML does not treat as spaces; replace them";
  if (error.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR) ||
      error.msg == YAML::ErrorMsg::ALIAS_NOT_FOUND || error.msg == YAML::ErrorMsg::CHAR_IN_ALIAS) {
    return "; a pattern that starts with * needs quotes";
  }
  return "";
}

}  // namespace

absl::StatusOr<Tree> ParseYaml(std::string_view text, const std::shared_ptr<const Source>& source,
                               bool numbered) {
  const std::string normalized = Normalized(text);
  TreeBuilder builder(normalized, source, numbered);
  const size_t valid = utf8_range::SpanStructurallyValid(normalized);
  if (const size_t bad = std::min(valid, normalized.find('\0')); bad < normalized.size()) {
    YAML::Mark mark;
    mark.line = static_cast<int>(std::ranges::count(normalized.substr(0, bad), '\n'));
    return absl::InvalidArgumentError(
        absl::StrCat(builder.At(mark).ToString(), ": this is not UTF-8 text; save it as UTF-8"));
  }
  std::istringstream stream(normalized);
  try {
    YAML::Parser parser(stream);
    // The loop is bounded, because on a stray comma the parser yields empty documents for ever.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents > kMaxYamlDepth) {
        return absl::InvalidArgumentError(
            source->name + ": the file has a stray ',' outside brackets, or too many '---' lines");
      }
    }
  } catch (const YAML::Exception& error) {
    return absl::InvalidArgumentError(
        absl::StrCat(builder.At(error.mark).ToString(), ": ", error.msg, Hint(error, normalized)));
  }
  return builder.TakeRoot();
}

}  // namespace landfall::config

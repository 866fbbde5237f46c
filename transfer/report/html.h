#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace landfall::transfer::html {

// A fragment of HTML. Text is always escaped on conversion, so a name that a user chose cannot
// inject markup.
class Html {
 public:
  Html() = default;
  // NOLINTBEGIN(google-explicit-constructor): any text converts, and is escaped on the way.
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}
  // NOLINTEND(google-explicit-constructor)

  // `tag` is the element's name with any attributes. It is not escaped, so it must not contain a
  // user's text.
  static Html Element(std::string_view tag, const Html& contents = {});

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& second) { return first += second; }

  [[nodiscard]] const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

inline Html Tag(std::string_view tag, const Html& contents = {}) {
  return Html::Element(tag, contents);
}

// A table's cells. The first row holds the column headings.
using Rows = std::vector<std::vector<Html>>;
Html Table(const Rows& rows);

// Returns a complete page, which loads no other resource and runs no script. If `reload_s` is
// above 0, a browser loads the page again that often.
std::string Page(const std::string& title, const Html& body, int reload_s = 0);

}  // namespace landfall::transfer::html

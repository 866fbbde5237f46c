#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace landfall::transfer::html {

// Markup. Text becomes it only by being escaped, so whatever a user has named stays text.
class Html {
 public:
  Html() = default;
  // NOLINTBEGIN(google-explicit-constructor): any text converts, and is escaped on the way.
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}
  // NOLINTEND(google-explicit-constructor)

  // `tag` is a name and its attributes, which must hold none of a user's text.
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

// The first row is the heading.
using Rows = std::vector<std::vector<Html>>;
Html Table(const Rows& rows);

// A whole page, which loads nothing and runs nothing.
std::string Page(const std::string& title, const Html& body);

}  // namespace landfall::transfer::html

#include "transfer/report/html.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace landfall::transfer::html {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 1040px;
       margin: 2em auto; padding: 0 1em; overflow-wrap: break-word }
h1 { margin: 0; font-size: 1.7em }
h2 { margin: 1.8em 0 .3em; font-size: 1.2em; border-bottom: 1px solid #d5dae1 }
.scroll { overflow-x: auto }
table { border-collapse: collapse; margin: .6em 0; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .25em 1.4em .25em 0; border-bottom: 1px solid #e8ebf0 }
th, .note { color: #566070 }
code { font-size: .9em; overflow-wrap: anywhere }
.verdict { padding: .8em 1.1em; margin: 1em 0; border-left: 6px solid; border-radius: 4px }
.verdict > b { font-size: 1.3em }
.verdict p, .verdict li { color: #1c2430; margin: .3em 0 }
.pass { color: #14692e } .verdict.pass { background: #e9f6ec }
.fail { color: #b3261e } .verdict.fail { background: #fdeeed }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(300px, 1fr)); gap: 1em 1.5em }
figure { margin: 0; break-inside: avoid }
figcaption { font-weight: 600; font-size: .92em }
svg { width: 100%; font-size: 11px } svg text { fill: #566070 }
</style>
)";

}  // namespace

Html::Html(std::string_view text)
    : markup_(absl::StrReplaceAll(
          text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})) {}

Html Html::Element(std::string_view tag, const Html& contents) {
  Html element;
  element.markup_ =
      absl::StrCat("<", tag, ">", contents.markup_, "</", tag.substr(0, tag.find(' ')), ">");
  return element;
}

Html Table(const Rows& rows) {
  Html table;
  for (const std::vector<Html>& row : rows) {
    Html cells;
    for (const Html& cell : row) cells += Tag(&row == &rows.front() ? "th" : "td", cell);
    table += Tag("tr", cells) + "\n";
  }
  return Tag("div class=scroll", Tag("table", table));
}

std::string Page(const std::string& title, const Html& body, int reload_s) {
  const std::string reload =
      reload_s > 0 ? absl::StrCat(R"(<meta http-equiv="refresh" content=")", reload_s, "\">\n")
                   : "";
  return absl::StrCat(kHead, reload, Tag("title", title).markup(), "</head>\n",
                      Tag("body", body).markup(), "</html>\n");
}

}  // namespace landfall::transfer::html

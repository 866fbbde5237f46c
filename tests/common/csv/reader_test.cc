#include "common/csv/reader.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/csv/cell.h"
#include "tests/support/fixtures.h"

namespace landfall::csv {
namespace {

using testing::HasSubstr;

std::vector<double> NumbersOf(const std::string& text) {
  const TempFolder temp;
  Reader reader(temp.Write("table.csv", text));
  std::vector<double> numbers;
  if (!reader.FindHeader([](Reader::Cells cells) { return cells[0] == "a"; })) return numbers;
  while (reader.NextRow()) {
    for (size_t i = 0; i < reader.header().size(); ++i) numbers.push_back(reader.Number(i));
  }
  return numbers;
}

TEST(CsvReader, ReadsTheSameNumbersInEveryStyle) {
  Random random(1);
  const auto one_of = [&random](const Words& words) { return words[random.Below(words.size())]; };
  for (int trial = 0; trial < 60; ++trial) {
    const std::string separator = one_of({",", ";", "\t", "|", "  ", " ; "});
    const std::string end = one_of({"\n", "\r\n", "\r", "\n\n"});
    const std::string mark = one_of({".", ","});
    const std::string quote = mark == separator ? "\"" : one_of({"", "\""});
    std::string text =
        absl::StrCat(one_of({"", "\xEF\xBB\xBF"}), one_of({"", "A title, with a comma" + end}),
                     one_of({"", "# "}), "a", separator, "b", end);
    std::vector<double> numbers;
    // Some are longer than the reader's buffer.
    for (int i = 0; i < (trial % 10 == 0 ? 8000 : 6); ++i) {
      numbers.push_back(random.Normal() * std::pow(10, random.Uniform(-9, 9)));
      absl::StrAppend(&text, quote, absl::StrReplaceAll(NumberText(numbers.back()), {{".", mark}}),
                      quote, i % 2 == 0 ? separator : end);
    }
    EXPECT_TRUE(NumbersOf(text) == numbers) << text.substr(0, 200);
  }
}

TEST(CsvReader, SaysThatItLeftOutALastRowThatWasCutShort) {
  Reader reader("table.csv", "a,b,c\n1,2,3\n4,5");
  ASSERT_TRUE(reader.FindHeader([](Reader::Cells /*cells*/) { return true; }));
  EXPECT_TRUE(reader.NextRow());
  EXPECT_FALSE(reader.NextRow());
  EXPECT_THAT(reader.omissions(), testing::ElementsAre(HasSubstr("table.csv:3: the last row")));
}

TEST(CsvReader, GivesBackAnyNameThatWasWrittenAsACell) {
  const Words names = {"a", "x,y", "\"q\"", "5\" wheel", "a;b|c", "#1", "é [0]", "\"", "{j}"};
  std::string text;
  for (const std::string& name : names) text += Cell(name) + ",";
  text += Cell(" two\nlines ") + "\n";
  Reader reader("table.csv", text);
  ASSERT_TRUE(reader.FindHeader([](Reader::Cells cells) { return cells[0] == "a"; }));
  EXPECT_EQ(Words(reader.header().begin(), reader.header().end() - 1), names);
  EXPECT_EQ(reader.header().back(), "two lines");
}

TEST(CsvReader, NamesTheLineAndTheCause) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"a,b\r\n1,2\r\n3\r\n4,5\r\n",
            "table.csv:3: the row has 1 values, and the header has 2"},
           {"a;b\n0.5;1,000\n", ":2: 'b' is '1,000', and earlier numbers have '.'"},
           {"a,b\n# note\n#DIV/0!,2\n", ":3: 'a' is '#DIV/0!'"},
           {"a,b\n1,\"2\n3\"\n", ":2: the quote before '2' is not closed"},
           {"a,b\n1,2 V\n", "'b' is '2 V', not a finite number"},
           {std::string("a\0,\0b\0", 6), "not UTF-8"},
           {"a,b\n" + std::string(2 * kLongestLine, '1'), "longer than the limit"}}) {
    EXPECT_THAT([&] { NumbersOf(text); }, testing::ThrowsMessage<Error>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace landfall::csv

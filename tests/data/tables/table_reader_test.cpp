#include "data/tables/table_reader.h"

#include <string>
#include <vector>

#include "helpers.h"

namespace tightfit {
namespace {

using Cells = std::vector<std::vector<std::string>>;

// Returns the column names, and then the rows.
Cells read(std::string_view content, const std::string& name = "t.csv", bool header = true) {
  const ScratchFolder folder;
  TableReader table(folder.write(name, content), {.header = header});
  Cells cells = {table.columns()};
  while (table.next()) {
    cells.emplace_back();
    for (size_t i = 0; i < table.columns().size(); ++i) cells.back().emplace_back(table[i]);
  }
  return cells;
}

testing::AssertionResult reading_refused(std::string_view content, std::string_view message,
                                         const std::string& name = "t.csv") {
  return refused([&] { read(content, name); }, message);
}

TEST(TableReader, QuotedFieldsHoldSeparatorsQuotesAndLineBreaks) {
  EXPECT_EQ(read("a,b\n\"x,y\",\"say \"\"hi\"\"\"\n\"one\r\ntwo\",5\" disk\n,\"\""),
            (Cells{{"a", "b"}, {"x,y", "say \"hi\""}, {"one\r\ntwo", "5\" disk"}, {"", ""}}));
}

TEST(TableReader, LineEndsAndAByteOrderMarkChangeNothing) {
  for (const char* content :
       {"a,b\n1,2\n", "a,b\r\n1,2\r\n", "a,b\r1,2", "\n\na,b\n\n1,2\n  \n", "\uFEFF\"a\",b\n1,2"}) {
    EXPECT_EQ(read(content), (Cells{{"a", "b"}, {"1", "2"}})) << content;
  }
}

TEST(TableReader, AnyByteMayFallOnABlockBoundary) {
  for (size_t padding = 65'515; padding < 65'535; ++padding) {
    const std::string text(padding, 'x');
    EXPECT_EQ(read("a,b\r\n" + text + ",\"p\"\"\nq\"\r\n\u00e9,z\r\n"),
              (Cells{{"a", "b"}, {text, "p\"\nq"}, {"\u00e9", "z"}}));
  }
}

TEST(TableReader, TheEncodingIsKnownByTheFirstLetterThatIsNotAscii) {
  for (size_t padding = 65'526; padding < 65'536; ++padding) {
    const std::string text(padding, 'x');
    EXPECT_EQ(read("a,b\n" + text + ",\u20ac\n").back()[1], "\u20ac");
    EXPECT_EQ(read("a,b\n" + text + ",\xe9\n").back()[1], "\u00e9");
  }
}

TEST(TableReader, WindowsPunctuationIsNotTakenForLetters) {
  EXPECT_EQ(read("a,b\nit\x92s,\x93so\x94\n").back(), (std::vector<std::string>{"it\u2019s", "\u201cso\u201d"}));
}

TEST(TableReader, DutchIsWesternThoughItHasFewAccents) {
  std::string table = "a,b\n";
  for (int row = 0; row < 20; ++row) table += "kopi\353ren,ge\357nstalleerd\n";
  EXPECT_EQ(read(table).back()[0], "kopi\u00ebren");
}

TEST(TableReader, OnlyALastRowThatIsMarkedAndAddsUpIsLeftOut) {
  const auto rows_after_five = [](const std::string& more) {
    return read("id,text,y,z\n1,a good day,1.25,-1\n2,bad,2.50,1\n3,so so,0.75,1\n4,fine,3.00,-1\n5,no,1.00,1\n" + more)
               .size() -
           6;
  };
  for (const char* totals :
       {",Total,8.5,1", "Sum:,,8.50,", "6,,8.5,", ",Gesamt,8.51,", ",total,,1", "Total,5,,", ",Mean,1.70,0.2"})
    EXPECT_EQ(rows_after_five(totals), 0) << totals;
  for (const char* data : {"6,Total,2.5,1", "6,total,,1", "6,a long day,8.5,1", ",,,1", ",Total,9.5,", ",Total,,",
                           ",average film,1.70,0.2"})
    EXPECT_EQ(rows_after_five(data), 1) << data;
  EXPECT_EQ(rows_after_five(",Total,8.5,1\n7,good,1,1\n"), 2);
  EXPECT_EQ(read("id,text\n1,a\n2,b\n3,total\n").size(), 4);
}

TEST(TableReader, ABlankLineIsARowOfATableWithOneColumn) {
  EXPECT_EQ(read("text\na\n\n \nb\n"), (Cells{{"text"}, {"a"}, {""}, {" "}, {"b"}}));
}

TEST(TableReader, WithoutAHeaderColumnsAreNumbered) {
  EXPECT_EQ(read("x,0\ny,1\n", "t.csv", false), (Cells{{"1", "2"}, {"x", "0"}, {"y", "1"}}));
}

TEST(TableReader, TabsAreFoundWhateverTheFileIsCalled) {
  EXPECT_EQ(read("ham\tyes, fine\n", "messages", false), (Cells{{"1", "2"}, {"ham", "yes, fine"}}));
  EXPECT_EQ(read("a\tb\n1\t2\n"), (Cells{{"a", "b"}, {"1", "2"}}));
}

TEST(TableReader, LiteralQuotesInTsvMergeNoRows) {
  EXPECT_EQ(read("y\tx\n0\t\"open\n1\tplain\n", "t.tsv"), (Cells{{"y", "x"}, {"0", "\"open"}, {"1", "plain"}}));
  EXPECT_EQ(read("y\tx\n0\t\"whole\"\n1\t\"a\" b\n", "t.tsv"),
            (Cells{{"y", "x"}, {"0", "\"whole\""}, {"1", "\"a\" b"}}));
  EXPECT_EQ(read("y\tx\n0\t\"a\n1\tb\"\n0\t5\" disk\n", "t.tsv").size(), 4);
}

TEST(TableReader, TsvIsUnquotedAsPandasWroteIt) {
  EXPECT_EQ(read("y\tx\n0\t\"a \"\"b\"\"\"\n", "t.tsv"), (Cells{{"y", "x"}, {"0", "a \"b\""}}));
  EXPECT_EQ(read("y\tx\n0\t\"one\ntwo\"\n", "t.tsv"), (Cells{{"y", "x"}, {"0", "one\ntwo"}}));
}

TEST(TableReader, TsvThatReadsTwoWaysIsRefused) {
  EXPECT_TRUE(reading_refused("y\tx\n0\t\"a\n1\tb\"\n", "line 2: a quote here may open", "t.tsv"));
}

TEST(TableReader, FaultsAreNamedWithTheirLine) {
  EXPECT_TRUE(reading_refused("a,b\n\"x\ny\",1\n1,2,3\n", "line 4: the row has 3 fields, and the header has 2"));
  EXPECT_TRUE(reading_refused("a,b\r\n\"x\r\ny\",1\r\n1\r\n", "line 4: the row has 1 field,"));
  EXPECT_TRUE(reading_refused("a,b\n1,2\n3,\"never\n4,5\n", "line 3: a quote opens a field and is never closed"));
  EXPECT_TRUE(reading_refused("a,b\n1,\"x\n2,\"y\"\n", "line 2: a quoted field is followed by more text on line 3"));
  EXPECT_TRUE(reading_refused("y\tx\n0\t\"a\" b\n1\n", "line 3: the row has 1 field", "t.tsv"));
}

TEST(TableReader, InvalidUtf8IsRefused) {
  for (const std::string bytes : {"\xe9t", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82", "\x80"}) {
    EXPECT_TRUE(reading_refused("a,b\n1,\u00e9\n3," + bytes + "\n", "line 3: the text is not valid UTF-8"));
  }
}

TEST(TableReader, OtherFormatsAndEmptyTablesAreRefused) {
  EXPECT_TRUE(reading_refused("", "the file is empty"));
  EXPECT_TRUE(reading_refused("a,b\n", "a header and no rows"));
  EXPECT_TRUE(reading_refused("\xff\xfex", "not valid UTF-16"));
  EXPECT_TRUE(reading_refused("\x1f\x8b\x08", "gzip"));
  EXPECT_TRUE(reading_refused("\x28\xb5\x2f\xfd", "zstd"));
}

}  // namespace
}  // namespace tightfit

#include <cmath>
#include <string>
#include <vector>

#include "data/rows/label_list.h"
#include "helpers.h"
#include "label_fixtures.h"

namespace tightfit {
namespace {

using Names = std::vector<std::string>;

// The cells go in quotes into the column "y" of "t.csv", from line 2.
Targets read_lists(const Names& cells, const Names& names = {}, LabelTransform transform = LabelTransform::none) {
  std::string table = "x,y\n";
  for (const std::string& cell : cells) {
    table += "text,\"";
    for (const char byte : cell) table.append(byte == '"' ? 2 : 1, byte);
    table += "\"\n";
  }
  const ScratchFolder folder;
  const auto source = open_rows({.path = folder.write("t.csv", table),
                                 .text = {"x"},
                                 .labels = {"y"},
                                 .lists = LabelLists::inferred,
                                 .list_names = names});
  require_list_for_names(*source);
  LabelSpool labels;
  for (RowChunk chunk; source->next(chunk, 1000);) labels.append(chunk.labels);
  Targets targets(infer_task(labels, {.transform = transform}).scheme);
  targets.append(labels);
  return targets;
}

std::vector<float> row_of(const Targets& targets, size_t row) {
  std::vector<float> labels(targets.outputs());
  for (size_t output = 0; output < labels.size(); ++output) labels[output] = targets.label(row, output);
  return labels;
}

TEST(LabelLists, AreReadAsAnyToolPrintsThem) {
  for (const char* cell : {"[1.5, 2, 3e-1]",
                           "[1.5,2,0.3]",
                           "[1.5 2.  0.3]",
                           " [ 1.5e+00  2.0e+00\r\n  3.0e-01 ] ",
                           "(1.5, 2, 0.3)",
                           "[1.5, 2, 0.3,]",
                           "array([1.5, 2. , 0.3])",
                           "array([1.5, 2. ,\n       0.3], dtype=float32)",
                           "np.array([1.5, 2, 0.3])",
                           "[np.float64(1.5), np.int64(2), np.float32(0.3)]",
                           "tensor([1.5000, 2.0000, 0.3000])",
                           "tensor([[1.5, 2.0, 0.3]], device='cuda:0', grad_fn=<AddBackward0>)",
                           "[[1.5 2.  0.3]]",
                           "[tensor(1.5, dtype=torch.float64), tensor(2), array(0.3, dtype=float32)]",
                           "['1.5', '2', '0.3']",
                           R"(["1.5", "2", "0.3"])",
                           "['1.5' '2' '0.3']",
                           "[array([1.5, 2. , 0.3], dtype=float32)]",
                           "([1.5, 2, 0.3],)",
                           "[Decimal('1.5'), Decimal('2'), np.str_('0.3')]"}) {
    const Targets targets = read_lists({cell});
    EXPECT_EQ(targets.scheme().columns, (Names{"y_0", "y_1", "y_2"})) << cell;
    EXPECT_EQ(row_of(targets, 0), (std::vector{1.5F, 2.0F, 0.3F})) << cell;
  }
}

TEST(LabelLists, OfYesAndNoAreMultilabel) {
  for (const char* cell : {"[1, 0]", "[1. 0.]", "[True, False]", "[ True False]", "[np.True_, np.False_]"}) {
    const Targets targets = read_lists({cell});
    EXPECT_EQ(targets.scheme().task, TaskKind::multilabel) << cell;
    EXPECT_EQ(row_of(targets, 0), (std::vector{1.0F, 0.0F})) << cell;
  }
}

TEST(LabelLists, MayLackAnItemOrAll) {
  for (const char* cell : {"[nan, 2]", "[nan 2.]", "[None, 2]", "[null,2]", "[<NA>, 2]", "[-- 2.0]", "['', '2']",
                           "[np.float64(nan), np.float64(2.0)]", "[, 2]"}) {
    const Targets targets = read_lists({cell, "", "None", "[3, 4]"});
    EXPECT_TRUE(std::isnan(targets.label(0, 0))) << cell;
    EXPECT_EQ(targets.label(0, 1), 2) << cell;
    EXPECT_EQ(targets.missing_labels(), 5) << cell;
  }
}

TEST(LabelLists, OfOneItemAreASingleColumn) {
  const Targets targets = read_lists({"[0]", "(1,)"});
  EXPECT_EQ(targets.scheme().task, TaskKind::binary);
  EXPECT_EQ(targets.scheme().columns, Names{"y_0"});
}

TEST(LabelLists, ABadOneIsRefusedWithItsPlaceEvenInTheFirstRow) {
  for (const auto& [cell, message] : {std::pair{"[1, 2]", ": the list has 2 items, and needs 3"},
                                      {"[1 2 3 4]", ": the list has 4 items"},
                                      {"[]", ": the list has 0 items"},
                                      {"[1,5 2,5 3,5]", ": the list has 4 items"},
                                      {"[[1, 2, 3], [4, 5, 6]]", ": the list has 2 items"},
                                      {"[1. ... 3.]", ": the list was cut short"},
                                      {"array([1., 2., ..., 3.], shape=(2000,))", ": the list was cut short"},
                                      {"[1.5, 2, 3.1...", ": the list was cut short"},
                                      {"[1, 2, 3", ": the list has no end"},
                                      {"7", ": \"7\" is not a list"},
                                      {"[1, x, 3]", ", item 2 (\"y_1\"): \"x\" is not a number"},
                                      {"[1, 2, inf]", ", item 3 (\"y_2\"): \"inf\" is not a number"},
                                      {"[1, 2, Fraction(1, 2)]", ", item 3 (\"y_2\"): \"Fraction(1, 2)\" is not"}}) {
    EXPECT_TRUE(refused([&] { read_lists({cell, "[1, 2, 3]", "[4, 5, 6.5]"}); },
                        std::string("t.csv, line 2, column \"y\"") + message));
  }
  EXPECT_TRUE(refused([] { read_lists({"[1. ... 3.]", "[2. ... 4.]"}, {"a", "b", "c", "d"}); }, "cut short"));
}

TEST(LabelLists, RangesAndWordsInBracketsStayClasses) {
  for (const Names& cells : {Names{"(0, 5]", "(5, 10]"}, Names{"[0, 5)", "[5, 10)"}, Names{"(a, b)", "(none)"}})
    EXPECT_EQ(read_lists(cells).scheme().classes.size(), 2) << cells[0];
}

TEST(LabelLists, TakeOneDifferentNameForEachItem) {
  EXPECT_EQ(read_lists({"[1, 2]"}, {"root", "leaf"}).scheme().columns, (Names{"root", "leaf"}));
  EXPECT_TRUE(refused([] { read_lists({"[1, 2]"}, {"a", "b", "c"}); }, "--label-names: gives 3 names"));
  EXPECT_TRUE(refused([] { read_lists({"[1, 2]"}, {"a", "a"}); }, "\"a\" is given twice"));
  EXPECT_TRUE(refused([] { read_lists({"1.5", "2"}, {"a"}); }, "not one column of lists"));
}

TEST(LabelSpool, GivesBackEveryRowOfManyBlocksWithItsLine) {
  constexpr size_t kRows = 30'000;
  Names cells(kRows);
  for (size_t row = 0; row < kRows; ++row) cells[row] = fmt::format("[{}, nan, 0.5]", row);
  cells[0] = "[0, 1, 2]";
  const Targets targets = read_lists(cells);
  ASSERT_EQ(targets.rows(), kRows);
  for (size_t row = 0; row < kRows; ++row) ASSERT_EQ(targets.label(row, 0), static_cast<float>(row));
  cells[20'000] = "[1, 2, -1]";
  EXPECT_TRUE(refused([&] { read_lists(cells, {}, LabelTransform::log1p); },
                      "line 20002, column \"y\", item 3 (\"y_2\"): log1p cannot take \"-1\""));

  Names amounts(2 * kRows, "1.5");
  amounts[50'000] = "high";
  EXPECT_TRUE(refused([&] { targets_of(amounts); }, "line 50002, column \"y0\": \"high\" is not a number"));
  EXPECT_LT(spool_of(Names(8 * kRows, "54.679647"), 8)->held_bytes(), size_t{600'000});
}

TEST(LabelTransform, MakesAmountsOfAnyNumbersButZeroAndOne) {
  for (const Names& cells : {Names{"0", "1", "2"}, Names{"0.25", "0.5"}})
    EXPECT_EQ(read_lists(cells, {}, LabelTransform::log1p).scheme().task, TaskKind::regression);
  for (const Names& cells : {Names{"0", "1"}, Names{"a", "b"}, Names{"[0, 1]", "[1, nan]"}})
    EXPECT_TRUE(refused([&] { read_lists(cells, {}, LabelTransform::log1p); }, "is for a regression"));
}

TEST(LabelTransform, IsUndoneWithoutOverflow) {
  EXPECT_FLOAT_EQ(transformed(LabelTransform::log10p, 999), 3);
  for (const LabelTransform transform : {LabelTransform::log1p, LabelTransform::log10p}) {
    EXPECT_FLOAT_EQ(untransformed(transform, transformed(transform, 1e-9F)), 1e-9F);
    EXPECT_TRUE(std::isfinite(untransformed(transform, 1e30F)));
    EXPECT_EQ(untransformed(transform, -1e30F), -1);
  }
}

}  // namespace
}  // namespace tightfit

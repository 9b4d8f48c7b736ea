#include <string>
#include <vector>

#include "data/cells/id_list.h"
#include "data/cells/text_template.h"
#include "data/files/npy_array.h"
#include "data/tokens/id_encoder.h"
#include "helpers.h"

namespace tightfit {
namespace {

using Ids = std::vector<int64_t>;

Ids parsed(std::string_view cell) {
  return parse_id_list(cell, [] { return "here"; });
}

std::string npy(std::string_view header, std::string_view data) {
  return fmt::format("{}\x01{}{}{}{}{}", kNpyMagic, '\0', static_cast<char>(header.size()), '\0', header, data);
}

// The model has 10 token ids, where 0 is padding, 1 opens a row and 2 closes it.
std::vector<int32_t> encoded(std::string_view list, const EncodeOptions& options) {
  const ScratchFolder folder;
  const auto source = open_rows({.path = folder.write("t.tsv", fmt::format("x\n{}\n", list)), .text = {"x"}});
  RowChunk chunk;
  source->next(chunk, 1);
  return IdEncoder({{0, {1, 2}}, options, {100, 10}}, *source).encode(chunk).at(0).ids;
}

TEST(IdList, IsReadAsAnyToolPrintsIt) {
  for (const std::string_view cell :
       {"[7, 80, 9]", "[7,80,9]", " [ 7 80\n  9] ", "[[7, 80, 9]]", "[7. 80. 9.]", "array([ 7, 80,  9], dtype=int32)",
        "tensor([[7, 80, 9]], device='cuda:0')", "[np.int64(7), np.int64(80), np.int64(9)]"}) {
    EXPECT_TRUE(looks_like_id_list(cell)) << cell;
    EXPECT_EQ(parsed(cell), (Ids{7, 80, 9})) << cell;
  }
}

TEST(IdList, ThatIsNotWholeLooksLikeOneAndIsRefused) {
  for (const auto& [cell, message] : {std::pair{"[1 2 ... 8 9]", "shortened"},
                                      {"[1, 2, 30...", "shortened"},
                                      {"[1, 2, \u2026 9]", "shortened"},
                                      {"[1, 2, 3", "has no end"},
                                      {"[1, 2.5]", "\"2.5\" is not a token id"},
                                      {"[1e300]", "\"1e300\" is not a token id"}}) {
    EXPECT_TRUE(looks_like_id_list(cell)) << cell;
    EXPECT_TRUE(refused([&] { parsed(cell); }, message));
  }
}

TEST(IdList, TextInBracketsIsNone) {
  for (const std::string_view cell : {"", "[", "[]", "[...]", "[deleted]", "[1] Smith", "[1] and [2]", "1, 2"}) {
    EXPECT_FALSE(looks_like_id_list(cell)) << cell;
    EXPECT_TRUE(refused([&] { parsed(cell); }, "here: "));
  }
}

TEST(IdEncoder, PaddingGoesOnlyFromTheEnds) { EXPECT_EQ(encoded("[0 0 5 0 6 0]", {9}), (std::vector{5, 0, 6})); }

TEST(IdEncoder, ACutKeepsTheOpeningAndClosingTokens) {
  EXPECT_EQ(encoded("[1 3 4 5 6 7 2 0]", {5, Truncate::head}), (std::vector{1, 3, 4, 5, 2}));
  EXPECT_EQ(encoded("[1 3 4 5 6 7 2 0]", {5, Truncate::tail}), (std::vector{1, 5, 6, 7, 2}));
  EXPECT_EQ(encoded("[1 3 4 5 6 7 2 0]", {5, Truncate::both}), (std::vector{1, 3, 4, 7, 2}));
  EXPECT_EQ(encoded("[3 4 5 6 7]", {3, Truncate::tail}), (std::vector{5, 6, 7}));
  EXPECT_EQ(encoded("[1 3 2]", {1}), (std::vector{1}));
}

TEST(NpyArray, ReadsTheHeadersOfOtherWriters) {
  const ScratchFolder folder;
  NpyArray array(folder.write("a.npy", npy(R"({"shape":(2L,1L),"fortran_order":False,"descr":"i1"})", "\x05\xff")));
  EXPECT_EQ(array.shape(), "(2, 1)");
  EXPECT_EQ(array.row(1)[0], -1);
  EXPECT_EQ(array.row(0)[0], 5);
}

TEST(NpyArray, EveryCutOfAFileIsRefused) {
  const ScratchFolder folder;
  const std::string whole = npy("{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2), }\n", "abcd");
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_TRUE(refused([&] { NpyArray(folder.write("a.npy", whole.substr(0, size))); }, "a.npy: ")) << size;
  }
}

TEST(NpyArray, AShapeThatTheFileCannotHoldIsRefused) {
  const ScratchFolder folder;
  for (const std::string_view shape :
       {"(9223372036854775807, 8)", "(1, 9223372036854775807)", "(99999999999999999999,)", "(-1, 8)", "(1 x)", "()"}) {
    const std::string file =
        npy(fmt::format("{{'descr': '<i8', 'fortran_order': True, 'shape': {}}}", shape), "12345678");
    EXPECT_TRUE(refused([&] { NpyArray(folder.write("a.npy", file)); }, "a.npy: ")) << shape;
  }
}

TEST(TextTemplate, FillsColumnsAndKeepsDoubledBraces) {
  const TextTemplate pattern("{{{a b}}}: {c}{a b}}}");
  EXPECT_EQ(pattern.columns(), (std::vector<std::string>{"a b", "c", "a b"}));
  std::vector<TextRange> fields;
  EXPECT_EQ(pattern.filled([](size_t column) { return column == 1 ? "{c}" : "x"; }, fields), "{x}: {c}x}");
  EXPECT_EQ(fields, (std::vector<TextRange>{{1, 2}, {5, 8}, {8, 9}}));
}

TEST(TextTemplate, AStrayBraceIsNamed) {
  EXPECT_TRUE(refused([] { TextTemplate("{a} {b"); }, "the { at \"{b\" is never closed"));
  EXPECT_TRUE(refused([] { TextTemplate("{a {b}"); }, "the { at \"{a {b}\" is never closed"));
  EXPECT_TRUE(refused([] { TextTemplate("{a} b} c"); }, "the } at \"} c\" closes nothing"));
  EXPECT_TRUE(refused([] { TextTemplate("{a}{}"); }, "are empty"));
  EXPECT_TRUE(refused([] { TextTemplate("{{a}}"); }, "names no column"));
}

}  // namespace
}  // namespace tightfit

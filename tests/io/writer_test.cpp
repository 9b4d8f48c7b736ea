#include <cmath>
#include <limits>
#include <numeric>
#include <set>

#include "base/json.h"
#include "helpers.h"
#include "io/sharded_writer.h"
#include "io/weight_files.h"

namespace tightfit {
namespace {

using Floats = std::vector<float>;
using Names = std::set<std::string>;

Floats read_whole(const WeightFiles& files, const std::string& name) {
  const StoredTensor& tensor = *files.find(name);
  Floats values(TensorHeading{name, tensor.shape}.elements());
  files.read(tensor, 0, values);
  return values;
}

class Writing : public testing::Test {
 protected:
  Floats stored_as(DType dtype, const Floats& values) const {
    const std::vector<TensorHeading> one{{"w", {std::ssize(values)}}};
    SafetensorsWriter writer(folder.path() / "any.name", one, dtype);
    writer.append(values);
    writer.commit();
    return read_whole(*WeightFiles::of_file(folder.path() / "any.name"), "w");
  }
  void save(uint64_t shard_bytes, float start) const {
    Floats values(16);
    std::iota(values.begin(), values.end(), start);
    ShardedWriter writer(folder.path(), headings, DType::bf16, shard_bytes);
    writer.append(std::span(values).first(3));
    writer.append(std::span(values).subspan(3));
    writer.commit();
  }
  Names listing() const {
    Names names;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) names.insert(entry.path().filename());
    return names;
  }

  const std::vector<TensorHeading> headings{{"a", {2}}, {"b", {2}}, {"large", {2, 5}}, {"none", {0}}, {"c", {2}}};
  ScratchFolder folder;
};

TEST_F(Writing, F16RoundsToNearestAndTiesToEven) {
  Floats values;
  Floats expected;
  for (uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const float low = f16_to_float(bits);
    const float high = f16_to_float(bits + 1);
    const float tie = (low + high) / 2;
    values.insert(values.end(), {low, std::nextafter(tie, low), -tie, std::nextafter(tie, high)});
    expected.insert(expected.end(), {low, low, bits % 2 == 0 ? -low : -high, high});
  }
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  values.insert(values.end(), {65519, -kInfinity});
  expected.insert(expected.end(), {65504, -kInfinity});
  EXPECT_TRUE(stored_as(DType::f16, values) == expected);
  EXPECT_TRUE(std::isnan(stored_as(DType::f16, {std::nanf("")})[0]));
}

TEST_F(Writing, Bf16RoundsToNearestAndTiesToEven) {
  EXPECT_EQ(stored_as(DType::bf16, {257, 259, 257.5, 0x1p100F}), (Floats{256, 260, 258, 0x1p100F}));
}

TEST_F(Writing, AValueTooLargeForF16NamesItsTensor) {
  SafetensorsWriter writer(folder.path() / "model.safetensors", headings, DType::f16);
  writer.append(Floats{1, 2, 3});
  EXPECT_TRUE(refused([&] { writer.append(Floats{4, -65520}); }, R"("large" holds -65520, which is too large)"));
}

TEST_F(Writing, WhatFitsOneShardIsOneFile) {
  save(32, 0);
  EXPECT_EQ(listing(), Names{"model.safetensors"});
  EXPECT_EQ(WeightFiles(folder.path()).names(), (std::vector<std::string>{"a", "b", "c", "large", "none"}));
}

TEST_F(Writing, ShardsHoldWholeTensorsAndReplaceASingleFile) {
  save(32, 50);
  save(8, 0);
  EXPECT_EQ(listing(), (Names{"model-00001-of-00003.safetensors", "model-00002-of-00003.safetensors",
                              "model-00003-of-00003.safetensors", "model.safetensors.index.json"}));
  const WeightFiles files(folder.path());
  EXPECT_EQ(read_whole(files, "b"), (Floats{2, 3}));
  EXPECT_EQ(read_whole(files, "large").back(), 13);
  EXPECT_EQ(read_whole(files, "c"), (Floats{14, 15}));
  EXPECT_EQ(Json::load(folder.path() / "model.safetensors.index.json")["metadata"]["total_size"].dump(), "32");
}

TEST_F(Writing, UnfinishedShardsLeaveTheFolderAsItWas) {
  save(8, 0);
  const Names before = listing();
  {
    ShardedWriter writer(folder.path(), headings, DType::f16, 8);
    writer.append(Floats(14, 9));
    EXPECT_THROW(writer.commit(), Error);
  }
  EXPECT_EQ(listing(), before);
  EXPECT_EQ(read_whole(WeightFiles(folder.path()), "a"), (Floats{0, 1}));
}

}  // namespace
}  // namespace tightfit

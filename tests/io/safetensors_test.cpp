#include <numeric>

#include "base/dtype.h"
#include "helpers.h"
#include "io/safetensors_writer.h"
#include "io/weight_files.h"

namespace tightfit {
namespace {

using Floats = std::vector<float>;

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string safetensors(const std::string& header, const std::string& data) {
  return bytes_of<uint64_t>({header.size()}) + header + data;
}

void save_vector(const Path& path, const std::string& name, const Floats& values) {
  const std::vector<TensorHeading> headings{{name, {std::ssize(values)}}};
  SafetensorsWriter writer(path, headings);
  writer.append(values);
  writer.commit();
}

class Weights : public testing::Test {
 protected:
  Floats read(const std::string& name, int64_t first, size_t count) const {
    const WeightFiles files(folder.path());
    const StoredTensor* tensor = files.find(name);
    if (tensor == nullptr) return {};
    Floats values(count);
    files.read(*tensor, first, values);
    return values;
  }
  testing::AssertionResult opening_refused(std::string_view expected) const {
    return refused([&] { const WeightFiles files(folder.path()); }, expected);
  }
  testing::AssertionResult file_refused(const std::string& content, std::string_view expected) const {
    folder.write("model.safetensors", content);
    return opening_refused(expected);
  }
  void save_shards() const {
    save_vector(folder.path() / "1.safetensors", "a", {1, 2});
    save_vector(folder.path() / "2.safetensors", "b", {3});
    save_vector(folder.path() / "3.safetensors", "c", {4, 5, 6});
    list_shards(R"("a": "1.safetensors", "b": "2.safetensors", "c": "3.safetensors")");
  }
  void list_shards(const std::string& entries) const {
    folder.write("model.safetensors.index.json", R"({"weight_map": {)" + entries + "}}");
  }

  ScratchFolder folder;
};

TEST_F(Weights, AreRefusedOnceAValueOrANameHasChanged) {
  save_vector(folder.path() / "model.safetensors", "weight", Floats(40'000, 1));
  const std::string whole = read_file(folder.path() / "model.safetensors");
  EXPECT_EQ(read("weight", 0, 1), Floats{1});
  for (const size_t place : {whole.find("weight"), whole.size() / 2, whole.size() - 1}) {
    std::string changed = whole;
    changed[place] ^= 1;
    // A new file, since a clock may not tell two quick writes to one apart.
    write_file(folder.path() / "model.safetensors", changed);
    EXPECT_TRUE(opening_refused("do not match the digest"));
  }
}

TEST_F(Weights, ComeBackAsWritten) {
  const std::vector<TensorHeading> headings{{"matrix", {2, 3}}, {"empty", {0, 4}}, {"scalar", {}}};
  SafetensorsWriter writer(folder.path() / "model.safetensors", headings);
  writer.append(Floats{1, 2, 3, 4});
  writer.append(Floats{5, 6, 7});
  writer.commit();

  EXPECT_EQ(read("matrix", 2, 4), (Floats{3, 4, 5, 6}));
  EXPECT_EQ(read("scalar", 0, 1), Floats{7});
  const WeightFiles files(folder.path());
  EXPECT_EQ(files.find("matrix")->shape, (std::vector<int64_t>{2, 3}));
  EXPECT_EQ(files.find("absent"), nullptr);
  EXPECT_THROW(read("matrix", 3, 4), Error);

  const std::string content = read_file(folder.path() / "model.safetensors");
  EXPECT_NE(content.find(R"("__metadata__": {"format": "pt", )"), std::string::npos);
  EXPECT_EQ((content.size() - 7 * sizeof(float)) % 8, 0U);
}

TEST_F(Weights, AWrongCountLeavesNoFile) {
  {
    const std::vector<TensorHeading> headings{{"a", {2}}};
    SafetensorsWriter writer(folder.path() / "model.safetensors", headings);
    EXPECT_THROW(writer.append(Floats{1, 2, 3}), Error);
    EXPECT_THROW(writer.commit(), Error);
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(Weights, HalfWidthTypesAreWidenedAcrossStagingBlocks) {
  std::vector<uint16_t> bits(40000);
  std::iota(bits.begin(), bits.end(), uint16_t{0});
  for (uint16_t& value : bits) value %= 30011;  // below the NaNs of both types
  folder.write("model.safetensors", safetensors(R"({"h": {"dtype": "F16", "shape": [40000], "data_offsets": [0, 80000]},
      "b": {"dtype": "BF16", "shape": [40000], "data_offsets": [80000, 160000]}})",
                                                bytes_of(bits) + bytes_of(bits)));
  Floats half;
  Floats brain;
  for (size_t i = 3; i < bits.size(); ++i) {
    half.push_back(f16_to_float(bits[i]));
    brain.push_back(bf16_to_float(bits[i]));
  }
  EXPECT_EQ(read("h", 3, half.size()), half);
  EXPECT_EQ(read("b", 3, brain.size()), brain);
}

TEST_F(Weights, OtherTypesAreRefusedOnlyWhenRead) {
  folder.write("model.safetensors", safetensors(R"({"ids": {"dtype": "I64", "shape": [1], "data_offsets": [0, 8]},
      "w": {"dtype": "F32", "shape": [1], "data_offsets": [8, 12]}})",
                                                bytes_of<float>({0, 0, 9})));
  EXPECT_EQ(read("w", 0, 1), Floats{9});
  EXPECT_TRUE(refused([&] { read("ids", 0, 1); }, R"("ids" has the type "I64")"));
}

TEST_F(Weights, ADamagedHeaderIsRefusedOnOpening) {
  const auto one = [](const std::string& shape, const std::string& offsets) {
    return safetensors(R"({"w": {"dtype": "F32", "shape": )" + shape + R"(, "data_offsets": )" + offsets + "}}",
                       "12345678");
  };
  EXPECT_TRUE(file_refused(one("[3]", "[0, 12]"), "cut short"));
  EXPECT_TRUE(file_refused(one("[3]", "[0, 8]"), "do not match its shape [3]"));
  EXPECT_TRUE(file_refused(one("[4611686018427387906]", "[0, 8]"), "do not match"));
  EXPECT_TRUE(file_refused(one("[4294967296, 4294967296]", "[0, 0]"), "do not match"));
  EXPECT_TRUE(file_refused(one("[-2]", "[0, 8]"), "no valid"));
  EXPECT_TRUE(file_refused(one("[2]", "[8, 0]"), "no valid"));
  EXPECT_TRUE(file_refused(one("[2]", "[0]"), "no valid"));
  EXPECT_TRUE(file_refused(safetensors(R"({"a": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]},
      "b": {"dtype": "F32", "shape": [1], "data_offsets": [4, 8]}})",
                                       "12345678"),
                           "overlap"));
  EXPECT_TRUE(file_refused(safetensors("[]", ""), "not a JSON object"));
  EXPECT_TRUE(file_refused("<html>Not found</html>", "not a safetensors file"));
  EXPECT_TRUE(file_refused("version 1\noid sha256:0\n", "git lfs pull"));
}

TEST_F(Weights, AFileCutAnywhereIsRefused) {
  save_vector(folder.path() / "model.safetensors", "w", {1, 2});
  const std::string whole = read_file(folder.path() / "model.safetensors");
  for (size_t size = 0; size < whole.size(); ++size) {
    std::filesystem::resize_file(folder.path() / "model.safetensors", whole.size() - 1 - size);
    EXPECT_TRUE(opening_refused("model.safetensors: is cut short")) << size;
  }
}

TEST_F(Weights, ShardsReadAsOneFile) {
  save_shards();
  EXPECT_EQ(read("a", 0, 2), (Floats{1, 2}));
  EXPECT_EQ(read("b", 0, 1), Floats{3});
  EXPECT_EQ(read("c", 1, 2), (Floats{5, 6}));
}

TEST_F(Weights, ASingleFileSavedOverShardsWins) {
  save_shards();
  save_vector(folder.path() / "model.safetensors", "a", {8, 9});
  EXPECT_EQ(read("a", 0, 2), (Floats{8, 9}));
}

TEST_F(Weights, ALostCutOrStaleShardIsNamed) {
  save_shards();
  const Path shard = folder.path() / "2.safetensors";
  std::filesystem::resize_file(shard, std::filesystem::file_size(shard) - 1);
  EXPECT_TRUE(opening_refused("2.safetensors: is cut short"));
  save_vector(shard, "other", {1});
  EXPECT_TRUE(opening_refused(R"(2.safetensors: lacks tensor "b")"));
  save_vector(shard, "a", {1});
  EXPECT_TRUE(opening_refused("stored twice"));
  std::filesystem::remove(shard);
  EXPECT_TRUE(opening_refused("2.safetensors: this shard is missing"));
}

TEST_F(Weights, AShardNameCannotLeaveTheFolderButALinkMay) {
  const ScratchFolder elsewhere;
  const Path blob = elsewhere.path() / "blob";
  save_vector(blob, "a", {7});
  for (const Path& name : {blob, Path("..") / elsewhere.path().filename() / "blob"}) {
    list_shards(fmt::format(R"("a": "{}")", name.string()));
    EXPECT_TRUE(opening_refused("not a file inside the model's folder"));
  }
  std::filesystem::create_symlink(blob, folder.path() / "1.safetensors");
  list_shards(R"("a": "1.safetensors")");
  EXPECT_EQ(read("a", 0, 1), Floats{7});
}

TEST_F(Weights, AHeadersLengthIsNotTakenForAPickle) {
  std::string header = R"({"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}})";
  header.resize(0x280, ' ');
  folder.write("pytorch_model.bin", safetensors(header, bytes_of<float>({5})));
  EXPECT_EQ(read("w", 0, 1), Floats{5});
}

TEST_F(Weights, AFolderWithOtherWeightsIsToldWhichTheyAre) {
  folder.write("training_args.bin", "");
  EXPECT_TRUE(opening_refused("--random-init"));
  for (const auto& [name, expected] : {std::pair{"tf_model.h5", "only TensorFlow weights (tf_model.h5)"},
                                       {"bert_model.ckpt.index", "TensorFlow"},
                                       {"flax_model.msgpack", "from_flax=True"},
                                       {"model.Q4_K_M.gguf", "GGUF"},
                                       {"model.onnx", "ONNX"},
                                       {"model-00001-of-00002.safetensors", "without their index"},
                                       {"consolidated.00.pth", "own layout"},
                                       {"best.pt", "rename it"}}) {
    const Path file = folder.write(name, "");
    EXPECT_TRUE(opening_refused(expected));
    std::filesystem::remove(file);
  }
}

TEST_F(Weights, QuantisedWeightsAreToldWhichTheyAre) {
  for (const auto& [name, type, expected] : {std::tuple{"q.g_idx", "I32", "(GPTQ)"},
                                             {"q.qweight", "I32", "(AWQ or GPTQ)"},
                                             {"q.SCB", "F32", "bitsandbytes"},
                                             {"q.weight", "F8_E4M3", "(fp8)"}}) {
    const auto header = fmt::format(R"({{"{}": {{"dtype": "{}", "shape": [0], "data_offsets": [0, 0]}}}})", name, type);
    EXPECT_TRUE(file_refused(safetensors(header, ""), expected));
  }
}

}  // namespace
}  // namespace tightfit

// Files built byte by byte. tests/python/model_files/test_torch_files.py reads those that PyTorch writes.
#include <fstream>
#include <numeric>
#include <random>
#include <thread>

#include "helpers.h"
#include "io/weight_files.h"

namespace tightfit {
namespace {

using namespace std::string_literals;
using Floats = std::vector<float>;
using Sizes = std::vector<int64_t>;

template <class Number>
std::string raw(Number value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string text(const std::string& value) { return "X" + raw<uint32_t>(value.size()) + value; }
std::string integer(int64_t value) { return "\x8a\x08" + raw(value); }
std::string pickled(const std::string& value) { return "\x80\x02" + value + "."; }

std::string tuple(const Sizes& sizes) {
  std::string items;
  for (const int64_t size : sizes) items += integer(size);
  return "(" + items + "t";
}

// A tensor in the file's one storage, whose floats are 0, 1, 2, ...
struct View {
  Sizes shape;
  Sizes strides;
  int64_t offset = 0;
  int64_t stored = 24;
  std::string storage_view;

  std::string tensor() const {
    const std::string id = text("storage") + "ctorch\nFloatStorage\n" + text("0") + text("cpu") + integer(stored);
    return "ctorch._utils\n_rebuild_tensor_v2\nq\x01((" + id + storage_view + "tQ" + integer(offset) + tuple(shape) +
           tuple(strides) + "\x89}tR";
  }
  std::string state() const { return pickled("ccollections\nOrderedDict\n)R(" + text("w") + tensor() + "u}b"); }
  std::string data() const {
    std::string bytes;
    for (int64_t i = 0; i < stored; ++i) bytes += raw(static_cast<float>(i));
    return bytes;
  }
  Floats expected() const {
    Floats values{static_cast<float>(offset)};
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      for (const float start : std::exchange(values, {})) {
        for (int64_t i = 0; i < shape[axis]; ++i) values.push_back(start + static_cast<float>(i * strides[axis]));
      }
    }
    return values;
  }
};

std::string plain_file(const std::string& state, const View& view) {
  return pickled("\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") + pickled(integer(1001)) + pickled("}") + state +
         pickled("]" + text("0") + "a") + raw(view.stored) + view.data();
}
std::string plain_file(const View& view) { return plain_file(view.state(), view); }

// With every number in its zip64 field.
std::string zip_file(const View& view) {
  std::string body;
  std::string directory;
  for (const auto& [name, data] : {std::pair{"m/data.pkl"s, view.state()}, {"m/data/0"s, view.data()}}) {
    directory +=
        "PK\1\2" + std::string(16, 0) + std::string(8, '\xff') + raw<uint16_t>(name.size()) + raw<uint16_t>(28);
    directory += std::string(10, 0) + std::string(4, '\xff') + name + raw<uint16_t>(1) + raw<uint16_t>(24);
    directory += raw(data.size()) + raw(data.size()) + raw(body.size());
    body += "PK\3\4" + std::string(22, 0) + raw<uint32_t>(name.size());
    body += name + data;
  }
  return body + directory + "PK\6\6" + std::string(28, 0) + raw<uint64_t>(2) + raw(directory.size()) +
         raw(body.size()) + "PK\6\7" + raw(0) + raw(body.size() + directory.size()) + raw(1) + "PK\5\6" +
         std::string(18, '\xff');
}

Floats read(const WeightFiles& files, int64_t first, size_t count, const std::string& name = "w") {
  Floats values(count);
  files.read(*files.find(name), first, values);
  return values;
}

class TorchFile : public testing::Test {
 protected:
  std::unique_ptr<WeightFiles> open(const std::string& content) const {
    const Path path = folder.path() / "pytorch_model.bin";
    // Truncating a file would make some file systems flush it.
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << content;
    return WeightFiles::of_file(path);
  }
  testing::AssertionResult file_refused(const std::string& content, std::string_view expected) const {
    return refused([&] { open(content); }, expected);
  }
  testing::AssertionResult state_refused(const std::string& value, std::string_view expected) const {
    return file_refused(plain_file(pickled(value), matrix), expected);
  }

  const View matrix{{4, 5}, {1, 4}, 2};
  ScratchFolder folder;
};

TEST_F(TorchFile, EveryRangeOfEveryViewIsReadInRowMajorOrder) {
  for (const View& view : {View{{4, 6}, {6, 1}}, matrix, View{{3, 2}, {6, 1}, 3}, View{{7}, {3}, 1}, View{{}, {}, 23},
                           View{{2, 3, 4}, {1, 8, 2}}, View{{3, 4}, {0, 1}}, View{{3, 4}, {2, 0}},
                           View{{5, 1}, {4, 99}}, View{{2, 1, 3, 2}, {3, 7, 1, 12}}}) {
    const Floats expected = view.expected();
    for (const std::string& content : {plain_file(view), zip_file(view)}) {
      const auto files = open(content);
      EXPECT_EQ(files->find("w")->shape, view.shape);
      for (auto first = expected.begin(); first != expected.end(); ++first) {
        for (auto last = first; last++ != expected.end();) {
          ASSERT_EQ(read(*files, first - expected.begin(), last - first), Floats(first, last));
        }
      }
    }
  }
}

TEST_F(TorchFile, ViewsLongerThanTheStagingAreReadFromSeveralThreads) {
  for (const View& view :
       {View{{20000, 3}, {1, 20000}, 0, 60000}, View{{19000}, {3}, 5, 60000}, View{{5, 6}, {2000, 10000}, 1, 60000}}) {
    const auto files = open(zip_file(view));
    const Floats expected = view.expected();
    const auto check = [&] { EXPECT_TRUE(read(*files, 0, expected.size()) == expected); };
    const std::jthread other(check);
    check();
  }
}

TEST_F(TorchFile, Python2sDictionariesAndOldViewsOfStoragesAreRead) {
  View view{{2}, {1}, 1, 24, "(U\x01v" + integer(10) + integer(3) + "t"};
  const std::string state = pickled("ccollections\nOrderedDict\n]](U\x01w" + view.tensor() + "ea\x85R");
  EXPECT_EQ(read(*open(plain_file(state, view)), 0, 2), (Floats{11, 12}));
  view.offset = 2;
  EXPECT_TRUE(file_refused(plain_file(view), "outside its storage"));
}

TEST_F(TorchFile, AViewCannotLeaveItsStorage) {
  constexpr int64_t kHuge = int64_t{1} << 62U;
  EXPECT_TRUE(file_refused(zip_file({{4, 6}, {6, 1}, 1}), "outside its storage"));
  EXPECT_TRUE(file_refused(zip_file({{2}, {24}}), "outside its storage"));
  for (const View& view : {View{{2}, {1}, kHuge}, View{{5}, {kHuge}}, View{{kHuge, 4}, {0, 0}}, View{{2}, {-1}, 5},
                           View{{2}, {1}, -1}, View{{2, 2}, {1}}}) {
    EXPECT_TRUE(file_refused(zip_file(view), R"(tensor "w" is not described as)"));
  }
  EXPECT_TRUE(file_refused(plain_file(View{{2}, {1}, 0, 25}.state(), matrix), R"(storage "0" is missing, or not)"));
}

TEST_F(TorchFile, AnyOtherGlobalIsRefusedAndShownSafely) {
  EXPECT_TRUE(state_refused("cmine\nThing\n)R", R"(names "mine.Thing")"));
  EXPECT_TRUE(state_refused(text("mine") + text("\x1b[2J\xff") + "\x93", R"(names "mine.\x1b[2J\xff")"));
  EXPECT_TRUE(state_refused("(imine\nThing\n", R"(names "mine.Thing")"));
  EXPECT_TRUE(file_refused("cmine\nThing\n(tR.", R"(names "mine.Thing")"));
  EXPECT_TRUE(state_refused("\x82\x01", "pickle instruction 0x82"));
}

TEST_F(TorchFile, NestingCyclesAndSizeAreBounded) {
  EXPECT_TRUE(state_refused(")" + std::string(100000, '\x85'), "nested more than 100 deep"));
  EXPECT_TRUE(state_refused("}q\x01" + text("self") + "h\x01s", R"(its keys include "self")"));
  EXPECT_TRUE(state_refused(std::string(1000000, '('), "takes more than 32"));
  EXPECT_TRUE(state_refused("X\xff\xff\xff\xff", "cut short"));
  std::string copies = "ctorch._utils\n_rebuild_tensor\nq\x01(" + std::string(10000, 'N') + "tq\x02";
  for (int i = 0; i < 1000; ++i) copies += "h\x01h\x02R";
  EXPECT_TRUE(state_refused(copies, "takes more than 32"));
}

TEST_F(TorchFile, AFileCutAnywhereIsRefused) {
  for (const std::string& whole : {plain_file(matrix), zip_file(matrix)}) {
    for (size_t size = 0; size < whole.size(); ++size) {
      EXPECT_TRUE(file_refused(whole.substr(0, size), "pytorch_model.bin: ")) << size;
    }
  }
}

TEST_F(TorchFile, ChangedBytesEndInTensorsOrARefusal) {
  std::mt19937 random(6);  // NOLINT(bugprone-random-generator-seed): the same cases in every run
  for (const std::string& whole : {plain_file(matrix), zip_file(matrix)}) {
    int opened = 0;
    int refusals = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      std::string content = whole;
      for (int i = 0; i <= trial % 3; ++i) content[random() % content.size()] = static_cast<char>(random());
      std::unique_ptr<WeightFiles> files;
      try {
        files = open(content);
      } catch (const InputError&) {
        ++refusals;
        continue;
      }
      // What opens lies inside the file, so reading its last elements cannot fail.
      for (const std::string& name : files->names()) {
        const Sizes& shape = files->find(name)->shape;
        const int64_t elements = std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
        const int64_t count = std::min<int64_t>(elements, 64);
        read(*files, elements - count, count, name);
      }
      ++opened;
    }
    EXPECT_GT(opened, 100);
    EXPECT_GT(refusals, 100);
  }
}

TEST_F(TorchFile, OtherContentIsNamed) {
  EXPECT_TRUE(file_refused("version 1\noid sha256:0\n", "git lfs pull"));
  EXPECT_TRUE(file_refused("<html>Not found</html>", "neither by torch.save nor as safetensors"));
  std::string archive = zip_file(matrix);
  archive[archive.find("PK\1\2") + 10] = 8;
  EXPECT_TRUE(file_refused(archive, "is compressed"));
  archive[archive.rfind("data.pkl")] = 'x';
  EXPECT_TRUE(file_refused(archive, "has no data.pkl"));
}

}  // namespace
}  // namespace tightfit

#include "parsers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <fstream>
#include <utility>

#include "base/digest.h"
#include "base/error.h"
#include "base/wording.h"
#include "data/cells/id_list.h"
#include "data/files/npy_array.h"
#include "data/labels/targets.h"
#include "data/labels/task_inference.h"
#include "data/labels/word_tags.h"
#include "data/rows/label_list.h"
#include "data/rows/row_source.h"
#include "data/tokens/row_cutting.h"
#include "graph/model.h"
#include "io/state_file.h"
#include "io/weight_files.h"
#include "model_files/model_folder.h"
#include "model_files/sentence_modules.h"
#include "run_folder/fold_outcome.h"
#include "tasks/model_record.h"
#include "text/new_tokens.h"
#include "text/pad_tokens.h"
#include "train/loop/fold_progress.h"
#include "train/resume/run_record.h"

namespace tightfit::fuzz {
namespace {

// So that one refusal does not hide the next use.
template <class Use>
void unless_refused(Use use) {
  try {
    use();
  } catch (const InputError&) {
    return;
  }
}

void read_rows(const TableRequest& request) {
  const std::unique_ptr<RowSource> source = open_rows(request);
  LabelSpool labels;
  for (RowChunk chunk; source->next(chunk, 7);) {
    labels.append(chunk.labels);
    for (const TextRow& row : chunk.texts()) {
      if (valid_utf8_prefix(row.first) < row.first.size()) fail("a text is not UTF-8.");
    }
  }
  source->layouts();
  source->notes();
  if (!source->has_labels()) return;
  if (source->request().tagging == Tagging::required) return void(infer_tags(labels, {}, source->request().tag_unit));
  Targets(infer_task(labels, {}).scheme).append(labels);
}

void tables(const Path& file) {
  unless_refused([&] { read_rows({.path = file, .text = {"text"}, .labels = {"y"}, .lists = LabelLists::inferred}); });
  unless_refused([&] { read_rows({.path = file, .header = false, .text = {"1"}, .labels = {"2", "3"}}); });
  unless_refused([&] { read_rows({.path = file, .tagging = Tagging::inferred, .is_trained_on = true}); });
  read_rows({.path = file, .text_template = "{text}", .in_windows = true, .text_optional = true});
}

void lists(const Path& file) {
  const std::string cell = read_file(file);
  if (valid_utf8_prefix(cell) < cell.size()) return;
  looks_like_id_list(cell);
  listed_words(cell);
  unless_refused([&] {
    const LabelScheme scheme = {.task = TaskKind::tokens, .classes = {"O", "B-x", "I-x"}};
    LabelCells spans = {.columns = {"y"}, .lines = {1}};
    spans.cells.push_back(trimmed(cell));
    WordTagReader(scheme).read(spans, 0, {"caf\u00e9 au lait", {{0, 5}, {6, 8}, {9, 13}}}, TagUnit::spaced);
  });
  unless_refused([&] { parse_id_list(cell, [] { return "cell"; }); });
  const TableRequest request = {.path = file, .labels = {"y"}, .lists = LabelLists::inferred};
  const std::array cells = {trimmed(cell)};
  LabelCells labels = {.columns = find_list(request, cells).value_or(numbered_names("y", 2)), .lines = {1}};
  append_list(cells[0], request, labels);
  if (labels.cells.size() != labels.columns.size()) fail("a list of another length was taken.");
}

void npy(const Path& file) {
  NpyArray array(file);
  for (int64_t row = 0; row < array.rows(); ++row) {
    if (array.row(row).size() != array.width()) fail("a row has another width.");
  }
  read_rows({.path = file, .label_array = file, .mask_array = file});
}

void weights(const Path& file) {
  constexpr int64_t kMostRead = 4096;
  const auto files =
      file.extension() == ".json" ? std::make_unique<WeightFiles>(file.parent_path()) : WeightFiles::of_file(file);
  for (const std::string& name : files->names()) {
    const StoredTensor& tensor = *files->find(name);
    if (std::ranges::count(tensor.shape, 0) > 0) continue;
    int64_t elements = 1;
    for (const int64_t size : tensor.shape) elements *= size;
    std::vector<float> values(std::min(elements, kMostRead));
    unless_refused([&] { files->read(tensor, elements - std::ssize(values), values); });
  }
}

void use_model(const ModelFolder& folder) {
  constexpr int64_t kMostBuiltLayers = 4;
  folder.limits();
  unless_refused([&] { read_model_record(folder, std::nullopt); });
  const Architecture& model = *folder.architecture;
  model.parameters_outside_embeddings();
  model.language_head();
  const Classifier own = model.classifier();
  model.files({.pooling = own.pooling, .head = own.head});
  if (model.layers() > kMostBuiltLayers) return;
  model.build({.pooling = own.pooling, .head = own.head});
  model.build({.pooling = Pooling::mean, .training = true, .lora = folder.lora(), .scored = Scored::tokens});
}

void configs(const Path& file) { use_model(ModelFolder(file.parent_path())); }

// The base lies beside the adapter's folder, so that no name in the input is opened.
void adapters(const Path& file) { use_model(ModelFolder(file.parent_path() / "adapter", file.parent_path())); }

void sentence_modules(const Path& file) {
  constexpr size_t kMostWeightBytes = size_t{1} << 20U;
  const ModelFolder folder(file.parent_path());
  const Embedding embedding = read_embedding(folder, std::nullopt);
  if (embedding.weight_bytes() > kMostWeightBytes || folder.architecture->width() > Head::kMostUnits) return;
  std::vector<float> vector(embedding.width);
  EmbeddingSteps(embedding).apply(std::vector<float>(folder.architecture->width(), 1), 3, vector);
}

void tokenizers(const Path& file) {
  const Tokenizer tokenizer(file.parent_path());
  constexpr std::string_view kText = "The  film <s> was [MASK] good,\n12 caf\u00e9s \ufb01 \u4e2d\U0001f600 </s>";
  const Encoding pair = tokenizer.encode(TextRow{kText, "bad"}, {});
  const auto is_outside = [&](int32_t id) { return id < 0 || id >= tokenizer.vocabulary_size(); };
  if (std::ranges::any_of(pair.ids, is_outside)) fail("an id lies outside the vocabulary.");
  tokenizer.encode(TextRow{kText, kText}, {tokenizer.special_tokens(true) + 4, Truncate::both});
  tokenizer.encode_in_windows(kText, tokenizer.special_tokens(false) + 3);
  const EncodeOptions short_rows = {tokenizer.special_tokens(true) + 4, Truncate::windows};
  for (const TagUnit unit : {TagUnit::word, TagUnit::spaced, TagUnit::character})
    RowCutter{tokenizer, short_rows}.tagged({"bad", kText}, unit, nullptr);
  tokenizer.special_ids();
  tokenizer.id_of_role("mask_token");
}

// An export reads the configuration again, and rewrites it.
void tokenizer_exports(const Path& file) {
  const Path source = file.parent_path();
  const Path copy = source / "EXPORT";  // no input has a capital in a name
  const auto read_back = [&](const auto& write) {
    unless_refused([&] {
      write();
      Tokenizer(copy).tokenize("The film [FIELD]\n", {});
    });
    remove_all(copy);
  };
  read_back([&] { export_tokenizer(source, copy); });
  read_back([&] { export_with_new_tokens(source, copy, std::vector<std::string>{"[FIELD]", "\n", "film"}); });
  read_back([&] {
    const PadTokens pads(source);
    if (!pads.candidates().empty()) pads.export_with(pads.candidates().back(), copy);
  });
}

void checkpoints(const Path& file) {
  unless_refused([&] { const StateReader as_given(file); });
  // No mutation would get past the checksum.
  Digest digest;
  digest.add_bytes(std::as_bytes(std::span<const char>(read_file(file))));
  const auto checksum = std::bit_cast<std::array<char, sizeof(uint64_t)>>(digest.value());
  std::ofstream(file, std::ios::binary | std::ios::app).write(checksum.data(), checksum.size());
  unless_refused([&] { read_record(file); });
  unless_refused([&] { read_outcome(file, 0); });
  read_progress(StateReader(file).header().object("progress"));
}

}  // namespace

Parser parser_named(std::string_view name) {
  constexpr auto kParsers =
      std::to_array<std::pair<std::string_view, Parser>>({{"tables", tables},
                                                          {"lists", lists},
                                                          {"npy", npy},
                                                          {"safetensors", weights},
                                                          {"pickle", weights},
                                                          {"configs", configs},
                                                          {"adapters", adapters},
                                                          {"sentence-modules", sentence_modules},
                                                          {"tokenizers", tokenizers},
                                                          {"tokenizer-exports", tokenizer_exports},
                                                          {"checkpoints", checkpoints}});
  for (const auto& [known, parser] : kParsers) {
    if (known == name) return parser;
  }
  return nullptr;
}

}  // namespace tightfit::fuzz

#include "data/tokens/dataset.h"

#include <algorithm>
#include <utility>

#include "base/digest.h"
#include "base/error.h"
#include "base/reading_budget.h"
#include "base/stopwatch.h"
#include "base/system.h"
#include "data/files/file_checks.h"
#include "data/rows/letter_case.h"
#include "data/tokens/parallel_encoder.h"
#include "data/tokens/row_keys.h"
#include "data/tokens/token_cache.h"

namespace tightfit {
namespace {

constexpr size_t kChunkRows = 2048;

uint64_t key_of_row(const RowChunk& chunk, size_t row) {
  uint64_t key = key_of_text(chunk.text(row));
  for (const StringList& column : chunk.choices) key = digest_of_bytes(std::as_bytes(std::span(column[row])), key);
  return key;
}

// Reads everything but the model's input. `take_input` takes that from each chunk, and returns the token count so far.
Dataset read_rows(RowSource& source, LabelSpool& labels, const ReadingListener& listen,
                  const std::function<int64_t(RowChunk&)>& take_input) {
  const Stopwatch stopwatch;
  Dataset data{TokenStore(0), source.id_name()};
  data.request = source.request();
  data.others.resize(data.request.others.size());
  for (RowChunk chunk; source.next(chunk, kChunkRows);) {
    size_t held = data.ids.held_bytes();  // these double as they grow
    for (const StringList& cells : data.others) held += cells.held_bytes();
    require_room(held + chunk.bytes(), [&] { return data.request.path.string() + ": the table"; });
    for (size_t row = 0; row < chunk.rows(); ++row) {
      if (!chunk.continues(row)) data.ids.push_back(chunk.ids[row]);
    }
    for (size_t row = 0; !data.request.in_windows && row < chunk.first.size(); ++row)
      data.text_keys.push_back(key_of_row(chunk, row));
    data.chunk_bytes += chunk.bytes();
    data.records = static_cast<int64_t>(data.ids.records());
    for (size_t other = 0; other < chunk.others.size(); ++other) data.others[other].append(chunk.others[other]);
    labels.append(chunk.labels);
    const int64_t tokens = take_input(chunk);
    listen({false, data.records, tokens, source.share_read(), stopwatch.seconds()});
  }
  data.text_keys.shrink_to_fit();
  data.longest = source.longest();
  data.dropped_text_bytes = labels.held_bytes();
  return data;
}

void add_tokens(TokenisedRows rows, Dataset& data) {
  if (rows.tokens.rows() == 0)
    refuse("{}: every text is empty, so there are no rows.\nCheck the step that wrote it.", data.request.path.string());
  data.tokens = std::move(rows.tokens);
  data.unknown_tokens = rows.unknown_tokens;
  data.words = std::move(rows.words);
  data.ids.set_record_ends(std::move(rows.record_ends));
  if (std::string warning = data.tokens.warning_of_tmpfs(); !warning.empty())
    data.storage_warnings.push_back(std::move(warning));
}

// Hashes the texts as the tokenizer gets them, so it covers whatever chooses or changes them and nothing else.
class TextDigest {
 public:
  explicit TextDigest(const TableRequest& request) {
    digest_.add_number(request.in_windows ? 1 : 0);
    digest_.add_number(request.text.size() > 1 ? 1 : 0);
  }

  void add(const RowChunk& chunk) {
    bytes_ += chunk.text_bytes();
    for (size_t row = 0; row < chunk.rows(); ++row) {
      digest_.add_number(chunk.continues(row) ? 1 : 0);
      digest_.add(chunk.first[row]);
      if (!chunk.fields.empty()) digest_.add(chunk.fields_of(row));
      if (chunk.second.size() > 0) digest_.add(chunk.second[row]);
    }
  }
  uint64_t value() const { return digest_.value(); }
  size_t bytes() const { return bytes_; }

 private:
  Digest digest_;
  size_t bytes_ = 0;
};

// Refuses texts that changed since the first reading: they would match neither its labels nor its key in the cache.
void read_again(const Dataset& data, const TextDigest& expected, const TextEncoder& encoder,
                const ReadingListener& listen, TokenisedRows& rows) {
  const TableRequest& first = data.request;
  const TableRequest request = {.path = first.path,
                                .header = first.header,
                                .text = first.text,
                                .text_template = first.text_template,
                                .id = first.id,
                                .id_optional = first.id_optional,
                                .most_rows = data.records,
                                .uppercase = first.uppercase,
                                .in_windows = first.in_windows,
                                .format = first.format,
                                .dialect = first.dialect,
                                .reading = first.reading,
                                .further = first.further,
                                .keeps_totals = first.keeps_totals,
                                .takes_input_as_it_is = first.takes_input_as_it_is};
  const std::unique_ptr<RowSource> source = open_rows(request);
  if (!request.in_windows) rows.tokens.reserve(static_cast<size_t>(data.records));
  const Stopwatch stopwatch;
  TextDigest texts(request);
  ParallelEncoder parallel(encoder, *source, rows);
  for (RowChunk chunk; !source->holds_token_ids() && source->next(chunk, kChunkRows);) {
    texts.add(chunk);
    parallel.add(std::exchange(chunk, {}));
    const double share = static_cast<double>(parallel.text_bytes_done()) / static_cast<double>(expected.bytes());
    listen({true, static_cast<int64_t>(parallel.records_done()), rows.tokens.tokens(), std::min(share, 1.0),
            stopwatch.seconds()});
  }
  if (texts.value() != expected.value())
    refuse("{}: has changed while it was read.\nRun the command again once it is written.", request.path.string());
  parallel.finish();
}

Dataset read_from_file(RowSource& source, const TextEncoder& encoder, LabelSpool& labels, const ReadingListener& listen,
                       CaseCensus& cases) {
  TextDigest texts(source.request());
  Dataset data = read_rows(source, labels, listen, [&](const RowChunk& chunk) {
    cases.add(chunk);
    texts.add(chunk);
    return 0;
  });
  TokenCache cache(texts.value(), encoder.digest(), encoder.id_limit());
  std::optional<TokenisedRows> rows = cache.find();
  if (rows) {
    data.cached_in = cache.folder();
  } else {
    read_again(data, texts, encoder, listen, rows.emplace(cache.start()));
    if (std::string warning = cache.keep(*rows); !warning.empty()) data.storage_warnings.push_back(std::move(warning));
  }
  add_tokens(std::move(*rows), data);
  return data;
}

Dataset read_in_one_pass(RowSource& source, const TextEncoder& encoder, LabelSpool& labels,
                         const ReadingListener& listen, CaseCensus& cases) {
  TokenisedRows rows{TokenStore(encoder.id_limit())};
  ParallelEncoder parallel(encoder, source, rows);
  Dataset data = read_rows(source, labels, listen, [&](RowChunk& chunk) {
    cases.add(chunk);
    parallel.add(std::exchange(chunk, {}));
    return rows.tokens.tokens();
  });
  parallel.finish();
  add_tokens(std::move(rows), data);
  return data;
}

}  // namespace

const StringList* Dataset::other(std::string_view name) const {
  for (size_t number = 0; number < others.size(); ++number) {
    if (request.others[number].name == name && others[number].size() > 0) return &others[number];
  }
  return nullptr;
}

Dataset read_dataset(RowSource& source, const TextEncoder& encoder, LabelSpool& labels, const ReadingListener& listen) {
  CaseCensus cases;
  const TableRequest& request = source.request();
  const bool is_plain = request.tagging != Tagging::required && request.choices.empty() &&
                        !encoder.cuts_into_windows() && !encoder.gives_two_forms();
  const auto read =
      is_plain && std::ranges::all_of(request.paths(), can_be_read_again) ? read_from_file : read_in_one_pass;
  Dataset data = read(source, encoder, labels, listen, cases);
  if (encoder.gives_two_forms()) data.tokens.mark_as_two_forms();
  data.calls_for_uppercase = cases.calls_for_uppercase(encoder.tokenizer());
  release_free_memory();
  return data;
}

Dataset read_dataset(RowSource& source, IdEncoder& encoder, LabelSpool& labels, const ReadingListener& listen) {
  const TableRequest& request = source.request();
  TokenisedRows rows{TokenStore(encoder.vocabulary_size())};
  Dataset data = read_rows(source, labels, listen, [&](const RowChunk& chunk) {
    if (!request.in_windows) {
      for (const EncodedRow& row : encoder.encode_rows(chunk)) rows.append(request, row, false);
    }
    for (size_t row = 0; request.in_windows && row < chunk.rows(); ++row)
      rows.append(request, {encoder.encode_in_windows(chunk, row)}, false);
    return rows.tokens.tokens();
  });
  rows.tokens.finish();
  add_tokens(std::move(rows), data);
  return data;
}

std::span<const Example> ExampleBuffer::gather(const Dataset& data, std::span<const uint32_t> rows, bool with_targets) {
  const bool has_sequences = data.tokens.sequences() > data.tokens.rows();
  const size_t outputs = with_targets && data.has_targets() ? data.targets.outputs() : 0;
  ids_.clear();
  sequences_.clear();
  places_.clear();
  targets_.resize(rows.size() * outputs);
  for (size_t place = 0; place < rows.size(); ++place) {
    data.tokens.read(rows[place], ids_);
    data.words.read_places(rows[place], 0, data.words.count(rows[place]), places_);
    for (size_t number = data.tokens.first_sequence(rows[place]);
         has_sequences && number < data.tokens.first_sequence(rows[place] + 1); ++number)
      sequences_.push_back(data.tokens.sequence(number));
    if (outputs > 0) data.targets.write(rows[place], std::span(targets_).subspan(place * outputs, outputs));
  }
  examples_.clear();
  size_t start = 0;
  std::span<const Sequence> sequences = sequences_;
  std::span<const int32_t> places = places_;
  for (const uint32_t row : rows) {
    const size_t count = has_sequences ? data.tokens.first_sequence(row + 1) - data.tokens.first_sequence(row) : 0;
    const auto length = static_cast<size_t>(data.tokens.length(row));
    examples_.push_back({.ids = std::span(ids_).subspan(start, length),
                         .second_segment = data.tokens.second_segment(row),
                         .number = row,
                         .targets = std::span(targets_).subspan(examples_.size() * outputs, outputs),
                         .weight = data.weights.empty() ? 1 : data.weights[row],
                         .sequences = sequences.first(count),
                         .words = places.first(data.words.count(row))});
    start += length;
    sequences = sequences.subspan(count);
    places = places.subspan(data.words.count(row));
  }
  return examples_;
}

size_t Dataset::held_bytes() const {
  size_t bytes = tokens.bytes() + words.bytes() + (groups ? 2 * tokens.rows() * sizeof(uint32_t) : 0) +
                 ids.held_bytes() + weights.size() * sizeof(float) + group_numbers.size() * sizeof(uint32_t);
  for (const StringList& column : others) bytes += column.held_bytes();
  return bytes;
}

}  // namespace tightfit

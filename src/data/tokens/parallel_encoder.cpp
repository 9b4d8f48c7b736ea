#include "data/tokens/parallel_encoder.h"

#include <algorithm>
#include <utility>

#include "base/reading_budget.h"
#include "data/cells/literal.h"

namespace tightfit {
namespace {

// This is about a millisecond of work, so that handing it to a thread costs little.
constexpr size_t kPartBytes = size_t{1} << 14U;
// This is enough for the threads to stay busy while the oldest chunk's slowest part ends.
constexpr size_t kBytesAheadPerThread = size_t{1} << 17U;
// A text takes this many bytes for each of its own while it is normalised and tokenised.
constexpr size_t kTokenizingFactor = 64;
// A chunk with its tokens takes this many bytes for each byte of text.
constexpr size_t kChunkFactor = 8;
// A window's Encoding takes this much, apart from its tokens.
constexpr size_t kWindowBytes = 128;
// This covers a tokenising thread's stack, and what its heap keeps.
constexpr size_t kThreadBytes = size_t{1} << 18U;

}  // namespace

size_t ParallelEncoder::bytes_ahead(int threads) {
  return kChunkBytes * 3 / 2 + static_cast<size_t>(threads) * kBytesAheadPerThread;
}

size_t ParallelEncoder::working_bytes(size_t waiting, size_t longest, int threads) {
  return kTokenizingFactor * std::min(waiting, longest * static_cast<size_t>(threads));
}

size_t ParallelEncoder::reading_bytes(LongestRow longest, int threads, size_t ahead) {
  const size_t chunk = ahead + kChunkBytes + longest.texts;
  // Two readers may each hold a record.
  return 2 * kGrowthFactor * longest.all_columns + kChunkFactor * chunk + working_bytes(chunk, longest.texts, threads);
}

size_t ParallelEncoder::peak_bytes(LongestRow longest, int threads, size_t table_bytes, size_t window_tokens) {
  const size_t ahead = std::min(table_bytes, bytes_ahead(threads));
  // Every byte may become a token.
  const size_t windows = window_tokens > 0 ? (ahead + kChunkBytes + longest.texts) / window_tokens : 0;
  return reading_bytes(longest, threads, ahead) + windows * kWindowBytes + threads * kThreadBytes;
}

size_t ParallelEncoder::tagging_bytes(LongestRow longest, int threads, size_t table_bytes) {
  // Each byte may be a word, which has a range and a place, and its text is held again.
  constexpr size_t kWordFactor = 16;
  const size_t waiting = std::min(table_bytes, bytes_ahead(threads)) + longest.texts;
  return kWordFactor * waiting + working_bytes(waiting, longest.texts, threads) + kLiteralFactor * longest.all_columns;
}

size_t ParallelEncoder::prompting_bytes(LongestRow longest, int threads) {
  return working_bytes(bytes_ahead(threads) + kChunkBytes + longest.texts, longest.texts, threads);
}

ParallelEncoder::ParallelEncoder(const TextEncoder& encoder, const RowSource& source, TokenisedRows& rows)
    : encoder_(encoder), source_(source), rows_(rows), workers_(encoder.threads()) {}

void ParallelEncoder::add(RowChunk chunk) {
  make_room_for(chunk);
  Waiting& added = waiting_.emplace_back(std::move(chunk));
  const RowChunk& rows = added.chunk;
  waiting_bytes_ += rows.bytes();
  for (size_t first = 0, end = 0; first < rows.rows(); first = end) {
    for (size_t bytes = 0; end < rows.rows() && bytes < kPartBytes; ++end)
      bytes += sizeof(Encoding) + rows.input_bytes(end);
    added.parts.push_back(workers_.submit([this, &rows, first, end] { return encode(rows, first, end); }));
  }
  while (waiting_bytes_ > bytes_ahead(encoder_.threads())) store_oldest();
}

void ParallelEncoder::make_room_for(const RowChunk& chunk) {
  const size_t row = chunk.longest_row();
  const size_t longest = chunk.input_bytes(row);
  if (longest <= longest_) return;
  longest_ = longest;
  const size_t bytes =
      working_bytes(bytes_ahead(encoder_.threads()) + kChunkBytes + longest, longest, encoder_.threads());
  if (bytes < kLeastCheckedBytes) return;
  // The memory of the rows that are being tokenised would otherwise count twice.
  while (!waiting_.empty()) store_oldest();
  require_room(bytes, [&] { return source_.place(chunk, row) + ": the text"; });
}

void ParallelEncoder::finish() {
  while (!waiting_.empty()) store_oldest();
  rows_.tokens.finish();
}

ParallelEncoder::Part ParallelEncoder::encode(const RowChunk& chunk, size_t first, size_t end) const {
  Part part(end - first);
  for (size_t row = first; row < end; ++row) {
    const auto place = [&] { return source_.place(chunk, row); };
    if (source_.request().in_windows) {
      part[row - first].sequences = encoder_.encode_in_windows(chunk.first[row], place);
    } else {
      part[row - first] = encoder_.encode(chunk, row, place);
    }
  }
  return part;
}

void ParallelEncoder::store_oldest() {
  Waiting& oldest = waiting_.front();
  const int32_t unknown_id = encoder_.tokenizer().unknown_id().value_or(-1);
  size_t row = 0;
  for (std::future<Part>& part : oldest.parts) {
    for (const EncodedRow& encoded : part.get()) {
      const bool continues = oldest.chunk.continues(row++);
      rows_.append(source_.request(), encoded, continues);
      records_done_ += continues ? 0 : 1;
      if (unknown_id < 0) continue;
      for (const Encoding& encoding : encoded.sequences)
        rows_.unknown_tokens += std::ranges::count(encoding.ids, unknown_id);
    }
  }
  text_bytes_done_ += oldest.chunk.text_bytes();
  waiting_bytes_ -= oldest.chunk.bytes();
  waiting_.pop_front();
}

}  // namespace tightfit

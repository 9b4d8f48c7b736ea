// Tokenises chunks on several threads while the caller reads the next, and stores their rows in order.
#pragma once

#include <cstddef>
#include <deque>
#include <future>
#include <vector>

#include "base/worker.h"
#include "data/rows/row_source.h"
#include "data/tokens/text_encoder.h"
#include "data/tokens/tokenised_rows.h"

namespace tightfit {

class ParallelEncoder {
 public:
  // Returns the most bytes that wait to be tokenised while a chunk is read.
  static size_t bytes_ahead(int threads);
  // Returns the memory of the texts being tokenised at once, when `waiting` bytes wait and no row exceeds `longest`.
  static size_t working_bytes(size_t waiting, size_t longest, int threads);

  // Bounds the memory of reading and tokenising a table, when `ahead` bytes wait while a chunk is read.
  static size_t reading_bytes(LongestRow longest, int threads, size_t ahead = 0);
  // Adds the threads' own memory, for tables up to `table_bytes`. `window_tokens` is 0 unless texts become windows.
  static size_t peak_bytes(LongestRow longest, int threads, size_t table_bytes, size_t window_tokens);

  // Returns what it takes beyond that to find where each token lies, and to parse lists of words and tags.
  static size_t tagging_bytes(LongestRow longest, int threads, size_t table_bytes);

  // Returns what it takes beyond that to find where each token of a prompt lies.
  static size_t prompting_bytes(LongestRow longest, int threads);

  // The arguments must outlive this object.
  ParallelEncoder(const TextEncoder& encoder, const RowSource& source, TokenisedRows& rows);

  void add(RowChunk chunk);
  // Waits for the rest, and finishes the store.
  void finish();
  // Returns the size of the chunks that have been stored, as `RowChunk::text_bytes` counts it.
  size_t text_bytes_done() const { return text_bytes_done_; }
  size_t records_done() const { return records_done_; }

 private:
  // A Part is a piece of a chunk for one thread.
  using Part = std::vector<EncodedRow>;
  struct Waiting {
    RowChunk chunk;
    std::vector<std::future<Part>> parts;
  };

  Part encode(const RowChunk& chunk, size_t first, size_t end) const;
  void make_room_for(const RowChunk& chunk);
  void store_oldest();

  const TextEncoder& encoder_;
  const RowSource& source_;
  TokenisedRows& rows_;
  std::deque<Waiting> waiting_;
  size_t waiting_bytes_ = 0;
  size_t longest_ = 0;  // the longest row whose memory has been checked
  size_t text_bytes_done_ = 0;
  size_t records_done_ = 0;
  Worker workers_;  // last, so that the threads end before their chunks are freed
};

}  // namespace tightfit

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

// Tokenises chunks on the encoder's threads while the caller reads the next, and stores their rows in order.
class ParallelEncoder {
 public:
  // The most that waits while a chunk is read.
  static size_t bytes_ahead(int threads);
  // What the texts that are being tokenised at once take, of `waiting` bytes whose longest row has `longest`.
  static size_t working_bytes(size_t waiting, size_t longest, int threads);

  // The most that reading and tokenising a table take, when `ahead` bytes wait while a chunk is read.
  static size_t reading_bytes(LongestRow longest, int threads, size_t ahead = 0);
  // The same on its own threads, for tables of at most `table_bytes`. `window_tokens` is 0 unless texts become windows.
  static size_t peak_bytes(LongestRow longest, int threads, size_t table_bytes, size_t window_tokens);

  // The arguments outlive it.
  ParallelEncoder(const TextEncoder& encoder, const RowSource& source, TokenisedRows& rows);

  void add(RowChunk chunk);
  // Waits for the rest, and finishes the store.
  void finish();
  // Of the chunks that are stored, as `RowChunk::text_bytes` counts them.
  size_t text_bytes_done() const { return text_bytes_done_; }
  size_t records_done() const { return records_done_; }

 private:
  // What each of a part's rows has become.
  using Part = std::vector<std::vector<Encoding>>;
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
  size_t longest_ = 0;  // of the rows for which there has been room
  size_t text_bytes_done_ = 0;
  size_t records_done_ = 0;
  Worker workers_;  // last, so that they end before their chunks do
};

}  // namespace tightfit

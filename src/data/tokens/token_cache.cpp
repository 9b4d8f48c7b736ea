#include "data/tokens/token_cache.h"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "base/cache_folder.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/sizes.h"
#include "base/variables.h"
#include "base/wording.h"

namespace tightfit {
namespace {

// Raise it when an entry's layout changes, or when the same text and tokenizer come to give other rows.
constexpr uint64_t kFormatVersion = 1;
constexpr std::string_view kExtension = ".tokens";
constexpr uint64_t kDefaultCapacityBytes = uint64_t{10} << 30U;

// An entry holds the tokens, the three lists that are counted here, this footer, and a checksum of all of those.
struct Footer {
  uint64_t key = 0;
  uint64_t token_bytes = 0;
  uint64_t starts = 0;
  uint64_t second_segments = 0;
  uint64_t record_ends = 0;
  int64_t longest_row = 0;
  int64_t truncated_rows = 0;
  int64_t unknown_tokens = 0;

  uint64_t entry_bytes() const {
    return token_bytes + starts * sizeof(int64_t) + (second_segments + record_ends) * sizeof(uint32_t) +
           sizeof(Footer) + sizeof(uint64_t);
  }
};

uint64_t capacity_bytes() {
  const std::string text = variable_text("TIGHTFIT_CACHE_SIZE");
  if (text.empty()) return kDefaultCapacityBytes;
  const std::optional<size_t> bytes = parse_size(text);
  if (!bytes) refuse("TIGHTFIT_CACHE_SIZE: {} is not a size.\nSet it to one such as 20GiB.", in_quotes(text));
  return *bytes;
}

uint64_t key_of(uint64_t texts, uint64_t encoder) {
  Digest digest;
  digest.add(TIGHTFIT_VERSION);
  for (const uint64_t part : {kFormatVersion, texts, encoder}) digest.add_number(part);
  return digest.value();
}

template <class File>
uint64_t checksum_of(const File& file, uint64_t bytes) {
  Digest digest;
  std::vector<std::byte> block(TokenStore::kBlockBytes);
  for (uint64_t offset = 0; offset < bytes; offset += block.size()) {
    const auto part = std::span(block).first(std::min<uint64_t>(block.size(), bytes - offset));
    file.read_at(offset, part);
    digest.add_bytes(part);
  }
  return digest.value();
}

std::optional<Footer> checked_footer(const InputFile& file, uint64_t key) {
  Footer footer;
  uint64_t checksum = 0;
  if (file.size() < footer.entry_bytes()) return std::nullopt;
  const uint64_t checked_bytes = file.size() - sizeof checksum;
  file.read_at(checked_bytes - sizeof footer, std::as_writable_bytes(std::span(&footer, 1)));
  file.read_at(checked_bytes, std::as_writable_bytes(std::span(&checksum, 1)));
  if (footer.key != key || footer.entry_bytes() != file.size() || checksum != checksum_of(file, checked_bytes))
    return std::nullopt;
  return footer;
}

template <class T>
std::vector<T> read_list(const InputFile& file, uint64_t& offset, uint64_t count) {
  std::vector<T> list(count);
  file.read_at(offset, std::as_writable_bytes(std::span(list)));
  offset += count * sizeof(T);
  return list;
}

}  // namespace

TokenCache::TokenCache(uint64_t texts, std::optional<uint64_t> encoder, int64_t vocabulary_size)
    : key_(key_of(texts, encoder.value_or(0))), vocabulary_size_(vocabulary_size) {
  if (!encoder || cache_folder().empty()) return;
  folder_ = cache_folder() / "tokens";
  capacity_bytes_ = capacity_bytes();
}

std::optional<TokenisedRows> TokenCache::find() const try {
  if (std::error_code ignored; folder_.empty() || !is_regular_file(entry(), ignored)) return std::nullopt;
  const auto file = std::make_shared<const InputFile>(entry());
  const std::optional<Footer> footer = checked_footer(*file, key_);
  if (!footer) return std::nullopt;
  uint64_t offset = footer->token_bytes;
  TokenStore::Index index = {read_list<int64_t>(*file, offset, footer->starts),
                             read_list<int32_t>(*file, offset, footer->second_segments), footer->longest_row,
                             footer->truncated_rows};
  std::vector<uint32_t> record_ends = read_list<uint32_t>(*file, offset, footer->record_ends);
  mark_as_used(entry());
  prune();
  return TokenisedRows{{vocabulary_size_, file, std::move(index)}, footer->unknown_tokens, std::move(record_ends)};
} catch (const InputError&) {
  // The entry belongs to another user, or has just been evicted.
  return std::nullopt;
}

TokenStore TokenCache::start() {
  if (!folder_.empty()) {
    create_private_folder(cache_folder());
    file_ = std::make_shared<ScratchFile>(folder_);
  }
  return TokenStore(vocabulary_size_, file_);
}

std::string TokenCache::keep(const TokenisedRows& rows) {
  if (!file_) return "";
  const TokenStore::Index& index = rows.tokens.index();
  const Footer footer = {.key = key_,
                         .token_bytes = rows.tokens.token_bytes(),
                         .starts = index.starts.size(),
                         .second_segments = index.second_segments.size(),
                         .record_ends = rows.record_ends.size(),
                         .longest_row = index.longest_sequence,
                         .truncated_rows = index.truncated_rows,
                         .unknown_tokens = rows.unknown_tokens};
  const bool fits = footer.entry_bytes() <= capacity_bytes_;
  if (fits && file_->obstacle().empty()) {
    for (const auto part : {std::as_bytes(std::span(index.starts)), std::as_bytes(std::span(index.second_segments)),
                            std::as_bytes(std::span(rows.record_ends)), std::as_bytes(std::span(&footer, 1))})
      file_->append(part);
    const uint64_t checksum = checksum_of(*file_, file_->size());
    file_->append(std::as_bytes(std::span(&checksum, 1)));
    file_->keep_as(entry());
  }
  file_->remove_name();
  prune();

  if (!file_->obstacle().empty()) {
    return fmt::format(
        "the cache folder {} cannot be written ({}), so the tokens are not kept for the next run.\nFree some space or "
        "make it writable, or set TIGHTFIT_CACHE to another folder, or to off.",
        folder_.string(), file_->obstacle());
  }
  if (fits) return "";
  return fmt::format(
      "{} of tokens are not kept for the next run, since the cache may hold only {}.\nRaise TIGHTFIT_CACHE_SIZE, or "
      "set TIGHTFIT_CACHE to off.",
      format_bytes(footer.entry_bytes()), format_bytes(capacity_bytes_));
}

Path TokenCache::entry() const { return folder_ / fmt::format("{:016x}{}", key_, kExtension); }

void TokenCache::prune() const {
  remove_abandoned_scratch_files(folder_);
  prune_cache(folder_, capacity_bytes_, [](const Path& file) { return file.extension() == kExtension; });
}

}  // namespace tightfit

#include "data/files/unpacked_file.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>
#include <string_view>

#include "base/error.h"
#include "data/cells/limits.h"
#include "data/files/zipped_table.h"

namespace tightfit {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 16U;
constexpr std::string_view kGzipMagic = "\x1f\x8b";
// Adding this to the window bits makes zlib read gzip's header and check its trailer.
constexpr int kGzipOnly = 16;
constexpr std::string_view kZipMagic = "PK\3\4";

}  // namespace

// A gzip file is one member or several, back to back.
struct UnpackedFile::Inflater {
  explicit Inflater(int window_bits) {
    if (inflateInit2(&stream, window_bits) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream); }

  void restart() {
    inflateReset(&stream);
    extra = {};
    header = {.extra = extra.data(), .extra_max = static_cast<uInt>(extra.size())};
    inflateGetHeader(&stream, &header);
    in_member = true;
  }

  // bgzip marks its members, and ends with an empty one, so that a cut between two of them shows.
  bool awaits_another_member() const { return extra[0] == 'B' && extra[1] == 'C' && stream.total_out > 0; }

  z_stream stream{};
  gz_header header{};
  std::array<Bytef, 2> extra{};
  bool in_member = false;
};

UnpackedFile::UnpackedFile(const Path& path) : file_(path), block_(kBlockBytes) {
  size_t filled = 0;
  while (filled < kGzipMagic.size()) {
    const size_t count = read_raw(std::span(block_).subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  input_ = std::span(block_).first(filled);
  const std::string_view start(block_.data(), filled);
  if (start.starts_with(kGzipMagic)) inflater_ = std::make_unique<Inflater>(MAX_WBITS + kGzipOnly);
  if (start.starts_with(kZipMagic) && file_.size() > 0) open_entry();
}

void UnpackedFile::open_entry() {
  const ZipEntry& entry = entry_.emplace(find_zipped_table(file_));
  raw_bytes_ = locate_packed_entry(file_, entry);
  entry_end_ = raw_bytes_ + entry.packed_bytes;
  input_ = {};
  if (entry.packing == ZipEntry::Packing::none) return;
  // Negative window bits tell zlib that there is no header and no trailer.
  inflater_ = std::make_unique<Inflater>(-MAX_WBITS);
  inflater_->in_member = true;
}

UnpackedFile::~UnpackedFile() = default;

size_t UnpackedFile::read_next(std::span<char> out) {
  const size_t count = inflater_ ? inflate_next(out) : read_plain(out);
  unpacked_bytes_ += count;
  // The ratio is taken against the whole file's size, since a chromosome may start with millions of N.
  if (unpacked_bytes_ > std::max(kHarmlessUnpackedBytes, kMostUnpackingRatio * std::max(file_.size(), raw_bytes_))) {
    refuse("{}: unpacks to more than {} times its size, which is the limit.\nIf that is right, unpack it first.",
           file_.path().string(), kMostUnpackingRatio);
  }
  check_entry(out.first(count));
  return count;
}

void UnpackedFile::check_entry(std::span<const char> more) {
  if (!entry_) return;
  if (!more.empty()) {
    checksum_ = static_cast<uint32_t>(crc32_z(checksum_, reinterpret_cast<const Bytef*>(more.data()), more.size()));
  } else if (checksum_ != entry_->checksum || unpacked_bytes_ != entry_->bytes) {
    refuse_packing("is damaged (its checksum or size does not match)");
  }
}

size_t UnpackedFile::read_plain(std::span<char> out) {
  if (input_.empty()) return read_raw(out);
  const size_t count = std::min(input_.size(), out.size());
  std::ranges::copy(input_.first(count), out.begin());
  input_ = input_.subspan(count);
  return count;
}

std::optional<double> UnpackedFile::share_read() const {
  if (file_.size() == 0) return std::nullopt;
  return std::min(1.0, static_cast<double>(raw_bytes_ - input_.size()) / static_cast<double>(file_.size()));
}

size_t UnpackedFile::read_raw(std::span<char> out) {
  if (entry_) {
    out = out.first(std::min<uint64_t>(out.size(), entry_end_ - raw_bytes_));
    file_.read_at(raw_bytes_, std::as_writable_bytes(out));
  }
  const size_t count = entry_ ? out.size() : file_.read_next(out);
  raw_bytes_ += count;
  return count;
}

bool UnpackedFile::has_input() {
  if (input_.empty()) input_ = std::span(block_).first(read_raw(block_));
  return !input_.empty();
}

size_t UnpackedFile::inflate_next(std::span<char> out) {
  z_stream& stream = inflater_->stream;
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  while (stream.avail_out == out.size() && (inflater_->in_member || start_member())) {
    // zlib may still hold the end of a zip entry, which has no trailer.
    const bool is_drained = !has_input();
    stream.next_in = reinterpret_cast<Bytef*>(input_.data());
    stream.avail_in = static_cast<uInt>(input_.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    input_ = input_.last(stream.avail_in);
    if (is_drained && status == Z_BUF_ERROR) refuse_packing("is cut short");
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END)
      refuse_packing(fmt::format("is damaged ({})", stream.msg != nullptr ? stream.msg : zError(status)));
    inflater_->in_member = status == Z_OK;
  }
  return out.size() - stream.avail_out;
}

bool UnpackedFile::start_member() {
  if (entry_) return false;
  // Zeros may pad the last block, as on a tape. Anywhere else they mean that data was lost.
  bool padded = false;
  for (; has_input() && input_.front() == 0; padded = true) input_ = input_.subspan(1);
  if (input_.empty()) {
    if (inflater_->awaits_another_member()) refuse_packing("is cut short, since bgzip's last block is missing");
    return false;
  }
  if (padded) refuse_packing("is damaged (zeros between its members)");
  inflater_->restart();
  return true;
}

void UnpackedFile::refuse_packing(std::string_view problem) const {
  refuse("{}: the {} data {}.\nDownload or copy the file again.", file_.path().string(), entry_ ? "zip" : "gzip",
         problem);
}

}  // namespace tightfit

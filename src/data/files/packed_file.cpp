#include "data/files/packed_file.h"

#include <zlib.h>

#include <new>
#include <vector>

#include "base/wording.h"

namespace tightfit {
namespace {

constexpr size_t kPackedBlockBytes = size_t{1} << 16U;
constexpr int kGzipHeader = 16;
constexpr int kMemoryLevel = 8;

}  // namespace

bool is_named_as_gzip(const Path& path) { return ascii_lowercase(path.extension().string()) == ".gz"; }

std::string format_ending(const Path& path) {
  return ascii_lowercase((is_named_as_gzip(path) ? path.stem() : path).extension().string());
}

struct PackedFile::Deflater {
  Deflater() {
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kGzipHeader, kMemoryLevel,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() { deflateEnd(&stream); }

  z_stream stream{};
  std::string waiting;
  std::vector<Bytef> packed = std::vector<Bytef>(kPackedBlockBytes);
};

PackedFile::PackedFile(const Path& path)
    : file_(path), deflater_(is_named_as_gzip(path) ? std::make_unique<Deflater>() : nullptr) {}

PackedFile::~PackedFile() = default;

void PackedFile::write(std::string_view text) {
  if (!deflater_) return file_.write(text);
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, kPackedBlockBytes - deflater_->waiting.size());
    deflater_->waiting += piece;
    text.remove_prefix(piece.size());
    if (deflater_->waiting.size() == kPackedBlockBytes) pack(Z_NO_FLUSH);
  }
}

void PackedFile::write(std::span<const std::byte> bytes) {
  write(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

void PackedFile::commit() {
  if (deflater_) pack(Z_FINISH);
  file_.commit();
}

void PackedFile::pack(int flush) {
  z_stream& stream = deflater_->stream;
  stream.next_in = reinterpret_cast<Bytef*>(deflater_->waiting.data());
  stream.avail_in = static_cast<uInt>(deflater_->waiting.size());
  do {
    stream.next_out = deflater_->packed.data();
    stream.avail_out = kPackedBlockBytes;
    deflate(&stream, flush);
    file_.write(std::as_bytes(std::span(deflater_->packed).first(kPackedBlockBytes - stream.avail_out)));
  } while (stream.avail_out == 0);
  deflater_->waiting.clear();
}

}  // namespace tightfit

#include "io/zip_directory.h"

#include <algorithm>
#include <string_view>

#include "base/error.h"
#include "base/sizes.h"
#include "base/wording.h"
#include "io/file_cursor.h"

namespace tightfit {
namespace {

constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kDirectoryEntry = "PK\1\2";
constexpr std::string_view kEnd = "PK\5\6";
constexpr std::string_view kEnd64 = "PK\6\6";
constexpr std::string_view kEnd64Locator = "PK\6\7";
constexpr uint64_t kEndBytes = 22;
constexpr uint64_t kEnd64Bytes = 56;
constexpr uint64_t kEnd64LocatorBytes = 20;
constexpr uint64_t kLongestComment = 0xffff;
constexpr uint16_t kZip64Field = 1;
constexpr uint16_t kDeflate = 8;
// In place of a number that the zip64 field holds.
constexpr uint64_t kSeeZip64 = 0xffffffff;
// Room for about 40,000 tensors in one file.
constexpr uint64_t kMostDirectoryBytes = 4 * kMebibyte;
constexpr std::string_view kDirectory = "its zip directory";

struct Directory {
  uint64_t entries;
  uint64_t bytes;
  uint64_t begin;
};

void expect(FileCursor& cursor, std::string_view signature) {
  const uint64_t at = cursor.position();
  if (cursor.text(signature.size()) != signature) {
    damaged(cursor.file(), fmt::format("is a damaged zip archive: a record is missing at byte {}", at));
  }
}

uint64_t find_end_record(const InputFile& file) {
  const uint64_t tail_bytes = std::min(file.size(), kEndBytes + kLongestComment);
  const uint64_t tail_begin = file.size() - tail_bytes;
  std::string tail(tail_bytes, '\0');
  file.read_at(tail_begin, std::as_writable_bytes(std::span(tail)));
  const size_t at = tail_bytes < kEndBytes ? std::string::npos : tail.rfind(kEnd, tail_bytes - kEndBytes);
  if (at == std::string::npos) damaged(file, "is cut short: it starts as a zip archive, and has no zip directory");
  return tail_begin + at;
}

Directory find_directory(const InputFile& file) {
  const uint64_t end = find_end_record(file);
  if (end >= kEnd64LocatorBytes) {
    FileCursor locator(file, end - kEnd64LocatorBytes, kEnd64LocatorBytes, kDirectory);
    if (locator.text(kEnd64Locator.size()) == kEnd64Locator) {
      locator.skip(4);  // disk
      FileCursor record(file, locator.number<uint64_t>(), kEnd64Bytes, kDirectory);
      expect(record, kEnd64);
      record.skip(28);  // size, versions, disks, entries on this disk
      return {record.number<uint64_t>(), record.number<uint64_t>(), record.number<uint64_t>()};
    }
  }
  FileCursor record(file, end, kEndBytes, kDirectory);
  record.skip(10);  // signature, disks, entries on this disk
  return {record.number<uint16_t>(), record.number<uint32_t>(), record.number<uint32_t>()};
}

ZipEntry read_entry(FileCursor& cursor) {
  expect(cursor, kDirectoryEntry);
  cursor.skip(4);  // versions
  const bool encrypted = (cursor.number<uint16_t>() & 1U) != 0;
  const auto method = cursor.number<uint16_t>();
  cursor.skip(4);  // time
  ZipEntry entry{.checksum = cursor.number<uint32_t>()};
  entry.packed_bytes = cursor.number<uint32_t>();
  entry.bytes = cursor.number<uint32_t>();
  if (!encrypted && method == 0) entry.packing = ZipEntry::Packing::none;
  if (!encrypted && method == kDeflate) entry.packing = ZipEntry::Packing::deflate;
  const auto name_bytes = cursor.number<uint16_t>();
  const auto extra_bytes = cursor.number<uint16_t>();
  const auto comment_bytes = cursor.number<uint16_t>();
  cursor.skip(8);  // disk, attributes
  entry.header = cursor.number<uint32_t>();
  entry.name = cursor.text(name_bytes);

  FileCursor extra(cursor.file(), cursor.position(), extra_bytes, kDirectory);
  while (extra.left() >= 4) {
    const auto field = extra.number<uint16_t>();
    const auto field_bytes = extra.number<uint16_t>();
    if (field == kZip64Field) {
      for (uint64_t* number : {&entry.bytes, &entry.packed_bytes, &entry.header}) {
        if (*number == kSeeZip64) *number = extra.number<uint64_t>();
      }
      break;
    }
    extra.skip(field_bytes);
  }
  cursor.skip(uint64_t{extra_bytes} + comment_bytes);
  if (entry.packing == ZipEntry::Packing::none && entry.packed_bytes != entry.bytes) {
    damaged(cursor.file(), fmt::format("is a damaged zip archive: {} has two sizes", in_quotes(entry.name)));
  }
  return entry;
}

}  // namespace

std::vector<ZipEntry> read_zip_directory(const InputFile& file) {
  const Directory directory = find_directory(file);
  if (directory.bytes > kMostDirectoryBytes) {
    damaged(file, fmt::format("its zip directory claims {} bytes, and the limit is {}", directory.bytes,
                              kMostDirectoryBytes));
  }
  FileCursor cursor(file, directory.begin, directory.bytes, kDirectory);
  std::vector<ZipEntry> entries;
  while (entries.size() < directory.entries) entries.push_back(read_entry(cursor));
  return entries;
}

uint64_t locate_zip_entry(const InputFile& file, const ZipEntry& entry) {
  if (entry.packing != ZipEntry::Packing::none) {
    refuse(
        "{}: is a zip archive whose entry {} is compressed or encrypted, and torch.save does neither.\n"
        "Use the original file, or load this one with torch.load and save it again.",
        file.path().string(), in_quotes(entry.name));
  }
  return locate_packed_entry(file, entry);
}

uint64_t locate_packed_entry(const InputFile& file, const ZipEntry& entry) {
  const std::string part = "its entry " + in_quotes(entry.name);
  FileCursor cursor(file, entry.header, file.size() - std::min(entry.header, file.size()), part);
  expect(cursor, kLocalHeader);
  cursor.skip(22);  // what the directory has said already
  const auto name_bytes = cursor.number<uint16_t>();
  const auto extra_bytes = cursor.number<uint16_t>();
  if (cursor.text(name_bytes) != entry.name) {
    damaged(file, fmt::format("is a damaged zip archive: {} is not where its directory says", part));
  }
  cursor.skip(extra_bytes);
  const uint64_t begin = cursor.position();
  cursor.skip(entry.packed_bytes);
  return begin;
}

}  // namespace tightfit

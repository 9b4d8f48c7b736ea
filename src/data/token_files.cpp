#include "data/token_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "data/npy_array.h"

namespace tightfit {
namespace {

void write_array_header(const TokenStore& tokens, std::string_view type, AtomicFile& file) {
  static_assert(std::endian::native == std::endian::little);
  file.write(kNpyMagic);
  // Version 1.0, and the length of a header that makes the data start at byte 128.
  file.write(std::string_view("\x01\x00\x76\x00", 4));
  file.write(fmt::format("{:117}\n", fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {}), }}", type,
                                                 tokens.rows(), tokens.longest_row())));
}

}  // namespace

void write_token_lines(const TokenStore& tokens, AtomicFile& file) {
  tokens.scan([&](size_t /*row*/, std::span<const int32_t> ids) {
    file.write(fmt::format("{{\"input_ids\": [{}]}}\n", fmt::join(ids, ", ")));
  });
}

void write_token_array(const TokenStore& tokens, int32_t pad_id, AtomicFile& file) {
  write_array_header(tokens, "<i4", file);
  const std::vector<int32_t> padding(static_cast<size_t>(tokens.longest_row()), pad_id);
  tokens.scan([&](size_t /*row*/, std::span<const int32_t> ids) {
    file.write(std::as_bytes(ids));
    file.write(std::as_bytes(std::span(padding).subspan(ids.size())));
  });
}

void write_mask_array(const TokenStore& tokens, AtomicFile& file) {
  write_array_header(tokens, "|i1", file);
  std::string mask;
  for (size_t row = 0; row < tokens.rows(); ++row) {
    mask.assign(static_cast<size_t>(tokens.length(row)), '\1');
    mask.resize(static_cast<size_t>(tokens.longest_row()), '\0');
    file.write(mask);
  }
}

}  // namespace tightfit

#include "data/tokens/token_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "data/files/npy_array.h"

namespace tightfit {
namespace {

void write_array_header(const TokenStore& tokens, std::string_view type, PackedFile& file) {
  static_assert(std::endian::native == std::endian::little);
  file.write(kNpyMagic);
  // These bytes are version 1.0, and the length of a header that makes the data start at byte 128.
  file.write(std::string_view("\x01\x00\x76\x00", 4));
  file.write(fmt::format("{:117}\n", fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {}), }}", type,
                                                 tokens.rows(), tokens.longest_row())));
}

}  // namespace

bool has_token_types(const TokenStore& tokens) {
  for (size_t row = 0; row < tokens.rows(); ++row) {
    if (tokens.second_segment(row) < tokens.length(row)) return true;
  }
  return false;
}

void write_token_lines(const TokenStore& tokens, PackedFile& file) {
  const bool has_types = has_token_types(tokens);
  std::vector<int> types;
  tokens.scan([&](size_t row, std::span<const int32_t> ids) {
    file.write(fmt::format("{{\"input_ids\": [{}]", fmt::join(ids, ", ")));
    if (has_types) {
      types.assign(std::min<size_t>(tokens.second_segment(row), ids.size()), 0);
      types.resize(ids.size(), 1);
      file.write(fmt::format(", \"token_type_ids\": [{}]", fmt::join(types, ", ")));
    }
    file.write("}\n");
  });
}

void write_token_array(const TokenStore& tokens, int32_t pad_id, PackedFile& file) {
  write_array_header(tokens, "<i4", file);
  const std::vector<int32_t> padding(static_cast<size_t>(tokens.longest_row()), pad_id);
  tokens.scan([&](size_t /*row*/, std::span<const int32_t> ids) {
    file.write(std::as_bytes(ids));
    file.write(std::as_bytes(std::span(padding).subspan(ids.size())));
  });
}

void write_mask_array(const TokenStore& tokens, PackedFile& file) {
  write_array_header(tokens, "|i1", file);
  std::string mask;
  for (size_t row = 0; row < tokens.rows(); ++row) {
    mask.assign(static_cast<size_t>(tokens.length(row)), '\1');
    mask.resize(static_cast<size_t>(tokens.longest_row()), '\0');
    file.write(mask);
  }
}

}  // namespace tightfit

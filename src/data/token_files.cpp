#include "data/token_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "base/json.h"

namespace tightfit {
namespace {

Json load_if_present(const Path& path) { return exists(path) ? Json::load(path) : Json(); }

// A special token is the one id that it adds to an empty text.
std::optional<int32_t> id_of_special_token(const Tokenizer& tokenizer, std::string_view token) {
  const std::vector<int32_t> frame = tokenizer.encode(TextRow{""}, {}).ids;
  const std::vector<int32_t> ids = tokenizer.encode(TextRow{token}, {}).ids;
  if (ids.size() != frame.size() + 1) return std::nullopt;
  return *std::ranges::mismatch(ids, frame).in1;
}

}  // namespace

void write_token_lines(const TokenStore& tokens, AtomicFile& file) {
  std::vector<int32_t> ids;
  for (size_t row = 0; row < tokens.rows(); ++row) {
    ids.clear();
    tokens.read(row, ids);
    file.write(fmt::format("{{\"input_ids\": [{}]}}\n", fmt::join(ids, ", ")));
  }
}

void write_token_array(const TokenStore& tokens, int32_t pad_id, AtomicFile& file) {
  static_assert(std::endian::native == std::endian::little);
  // The magic, version 1.0, and the length of a header that makes the data start at byte 128.
  file.write(std::string_view("\x93NUMPY\x01\x00\x76\x00", 10));
  file.write(fmt::format("{:117}\n", fmt::format("{{'descr': '<i4', 'fortran_order': False, 'shape': ({}, {}), }}",
                                                 tokens.rows(), tokens.longest_row())));
  std::vector<int32_t> ids;
  for (size_t row = 0; row < tokens.rows(); ++row) {
    ids.clear();
    tokens.read(row, ids);
    ids.resize(static_cast<size_t>(tokens.longest_row()), pad_id);
    file.write(std::as_bytes(std::span(ids)));
  }
}

std::optional<int32_t> find_pad_id(const Tokenizer& tokenizer, const Path& folder) {
  std::vector<std::string> names;
  for (const char* file : {"tokenizer_config.json", "special_tokens_map.json"}) {
    const Json token = load_if_present(folder / file)["pad_token"];
    if (const auto* name = (token["content"].is_null() ? token : token["content"]).get_if<std::string>()) {
      names.push_back(*name);
    }
  }
  // Older folders leave the name to the tokenizer's class.
  names.insert(names.end(), {"[PAD]", "<pad>"});
  for (const std::string& name : names) {
    if (const auto id = id_of_special_token(tokenizer, name)) return id;
  }
  const Json config = load_if_present(folder / "config.json");
  const auto* id = config["pad_token_id"].get_if<int64_t>();
  if (id == nullptr || *id < 0 || *id > std::numeric_limits<int32_t>::max()) return std::nullopt;
  return static_cast<int32_t>(*id);
}

}  // namespace tightfit

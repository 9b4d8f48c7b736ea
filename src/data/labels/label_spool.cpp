#include "data/labels/label_spool.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace tightfit {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 18U;
// A row is stored as its line number and then its cells, each ended by a byte that UTF-8 never has.
constexpr char kEndOfCell = '\xff';

void decode(std::string_view bytes, LabelCells& block) {
  block.cells.clear();
  block.lines.clear();
  while (!bytes.empty()) {
    std::memcpy(&block.lines.emplace_back(), bytes.data(), sizeof(int64_t));
    bytes.remove_prefix(sizeof(int64_t));
    for (size_t column = 0; column < block.columns.size(); ++column) {
      const size_t length = bytes.find(kEndOfCell);
      block.cells.push_back(bytes.substr(0, length));
      bytes.remove_prefix(length + 1);
    }
  }
}

}  // namespace

void LabelSpool::append(const LabelCells& chunk) {
  spelling_ ? append_as_it_is(respelled(chunk, *spelling_)) : append_as_it_is(chunk);
}

void LabelSpool::append_as_it_is(const LabelCells& chunk) {
  if (rows_ == 0) {
    heading_ = {.file = chunk.file,
                .columns = chunk.columns,
                .in_array = chunk.in_array,
                .list_column = chunk.list_column,
                .is_respelled = chunk.is_respelled};
  }
  if (files_.empty() || files_.back() != chunk.file) {
    if (!pending_.empty()) write_pending();
    files_.push_back(chunk.file);
  }
  for (size_t row = 0; row < chunk.lines.size(); ++row, ++rows_) {
    if (pending_bytes_ >= kBlockBytes) write_pending();
    pending_.append(reinterpret_cast<const char*>(&chunk.lines[row]), sizeof(int64_t));
    pending_bytes_ += sizeof(int64_t);
    for (size_t cell = row * width(); cell < (row + 1) * width(); ++cell) {
      pending_.append(chunk.cells[cell]).push_back(kEndOfCell);
      pending_bytes_ += chunk.cells[cell].size() + sizeof(size_t);
    }
    largest_block_bytes_ = std::max(largest_block_bytes_, pending_bytes_);
  }
}

void LabelSpool::write_pending() {
  if (!file_) file_.emplace();
  blocks_.push_back({file_->size(), pending_.size(), files_.size() - 1});
  file_->append(std::as_bytes(std::span(pending_)));
  pending_.clear();
  pending_bytes_ = 0;
}

bool LabelSpool::any_block(const std::function<bool(const LabelCells&)>& test) const {
  LabelCells cells = heading_;
  std::string bytes;
  for (const Block& block : blocks_) {
    bytes.resize(block.bytes);
    file_->read_at(block.offset, std::as_writable_bytes(std::span(bytes)));
    decode(bytes, cells);
    cells.file = files_[block.file];
    if (test(cells)) return true;
  }
  decode(pending_, cells);
  if (!files_.empty()) cells.file = files_.back();
  return test(cells);
}

LabelCells LabelSpool::row(size_t number) const {
  LabelCells found = heading_;
  any_block([&](const LabelCells& block) {
    if (number >= block.lines.size()) {
      number -= block.lines.size();
      return false;
    }
    found.file = block.file;
    found.lines = {block.lines[number]};
    for (size_t column = 0; column < width(); ++column) found.cells.push_back(block.cells[number * width() + column]);
    return true;
  });
  return found;
}

}  // namespace tightfit

#include "outputs/table_writer.h"

#include <fmt/compile.h>

#include <array>
#include <cstdint>
#include <string>

#include "base/error.h"
#include "base/frames.h"
#include "data/files/packed_file.h"
#include "outputs/parquet_process.h"

namespace tightfit {
namespace {

enum class Format : uint8_t { frame, csv, tsv, json_lines, parquet };

Format format_of(const Path& path) {
  if (frame_named(path)) return Format::frame;
  const std::string ending = format_ending(path);
  if (ending == ".csv") return Format::csv;
  if (ending == ".tsv") return Format::tsv;
  if (ending == ".jsonl") return Format::json_lines;
  if (ending != ".parquet" || is_named_as_gzip(path)) {
    refuse(
        "--out: {} names no format that can be written.\nEnd the name in .csv, .tsv or .jsonl, each with or without "
        ".gz, or in .parquet.",
        path.string());
  }
  if (!ParquetProcess::is_available()) {
    refuse(
        "--out: {} is Parquet, which only the tightfit command and the Python package write.\nUse one of those, or "
        "end the name in .csv or .jsonl.",
        path.string());
  }
  return Format::parquet;
}

std::unique_ptr<OutputFormat> open_table(const Path& path, bool escapes_formulas) {
  const Format format = format_of(path);
  if (format == Format::parquet) return parquet_format(path);
  if (format == Format::json_lines) return json_lines_format(path);
  if (format == Format::frame) return delimited_format(path, ',', Escaping::none);
  return delimited_format(path, format == Format::tsv ? '\t' : ',',
                          escapes_formulas ? Escaping::all : Escaping::harmful);
}

}  // namespace

size_t TableWriter::held_bytes(const Path& path) {
  const Format format = format_of(path);
  if (format == Format::parquet) return ParquetProcess::kBytes;
  return format == Format::json_lines || is_named_as_gzip(path) ? kMebibyte : 0;
}

TableWriter::TableWriter(const Path& path, bool escapes_formulas)
    : path_(path), format_(open_table(path, escapes_formulas)) {}

void TableWriter::cell(std::string_view text) { format_->add(text, OutputFormat::Cell::text); }

void TableWriter::number(float value) {
  std::array<char, 32> text{};
  format_->add({text.data(), fmt::format_to(text.data(), FMT_COMPILE("{}"), value)}, OutputFormat::Cell::number);
}

void TableWriter::copied_cell(std::string_view text) { format_->add(text, OutputFormat::Cell::copied); }

void TableWriter::end_row() { format_->end_row(); }

void TableWriter::commit(Observer& observer) { format_->commit(observer); }

}  // namespace tightfit

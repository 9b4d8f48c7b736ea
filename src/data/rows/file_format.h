// Decides whether a text file is a table, CoNLL, FASTA, or one text a line.
#pragma once

#include "data/files/text_file.h"
#include "data/rows/row_source.h"

namespace tightfit {

// Decides by the file's name and its first lines. A .txt file is a table only if the request's columns suit it.
FileFormat detect_format(const TableRequest& request, const TextFile& file);

// Whether a training table without --text would be read as CoNLL. A pipe goes by its name alone.
bool is_conll_file(const Path& path, std::string_view encoding);

// Returns whether the file is JSON, its first line has a tab, or its first lines have equally many separators.
bool looks_like_a_table(const TableRequest& request, const TextFile& file);

}  // namespace tightfit

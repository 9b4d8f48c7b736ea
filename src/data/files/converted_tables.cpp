#include "data/files/converted_tables.h"

#include "base/json.h"
#include "tightfit/launch_manifest.h"

namespace tightfit {
namespace {

// The schema is a file of its own, so that its thousands of names are in memory only while the table is read.
void read_schema(const Path& file, ConvertedTable& table) {
  const JsonFields schema = JsonFields::load(file);
  table.columns = schema.strings("columns");
  table.unconverted = schema.strings("unconverted");
  for (const Json& entry : schema.list("classes")) {
    const JsonFields column(entry, schema.place());
    table.classes[column.text("column", "")] = {column.strings("names"), column.flag("are_numbered", false)};
  }
}

}  // namespace

std::optional<ConvertedTable> converted_table(const Path& given) {
  const LaunchManifest& manifest = launch_manifest();
  const bool is_frame = manifest.frames.contains(given.native());
  if (!is_frame && !manifest.tables.contains(given.native())) return std::nullopt;
  const LaunchManifest::StandIn& entry = (is_frame ? manifest.frames : manifest.tables).at(given.native());
  // A frame keeps its own name, such as "<train>", which `file_of` resolves when it is opened.
  ConvertedTable table = {is_frame ? given : Path(entry.file), entry.origin, entry.is_sheet};
  if (!entry.schema.empty()) read_schema(entry.schema, table);
  return table;
}

size_t conversion_bytes() { return launch_manifest().conversion_bytes; }

}  // namespace tightfit

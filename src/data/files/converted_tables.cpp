#include "data/files/converted_tables.h"

#include "base/frames.h"
#include "base/json.h"
#include "base/variables.h"

namespace tightfit {
namespace {

JsonFields conversions() {
  constexpr const char* kName = "TIGHTFIT_CONVERTED";
  return {Json::parse(variable(kName).value_or("{}"), kName), kName};
}

// The schema is a file, since a variable has no room for thousands of names.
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
  if (const std::optional<Frame> frame = frame_named(given)) {
    ConvertedTable table = {given, frame->origin};
    if (const std::optional<Frame> schema = frame_named(given.string() + " schema")) read_schema(schema->file, table);
    return table;
  }
  const JsonFields entry = conversions().object("tables").object(given.string());
  if (!entry.has("file")) return std::nullopt;
  ConvertedTable table = {entry.text("file", ""), entry.text("origin", ""), entry.flag("is_sheet", false)};
  if (entry.has("schema")) read_schema(entry.text("schema", ""), table);
  return table;
}

size_t conversion_bytes() { return static_cast<size_t>(conversions().integer("bytes", 0)); }

}  // namespace tightfit

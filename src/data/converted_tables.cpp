#include "data/converted_tables.h"

#include "base/frames.h"
#include "base/json.h"
#include "base/variables.h"

namespace tightfit {
namespace {

JsonFields conversions() {
  constexpr const char* kName = "TIGHTFIT_CONVERTED";
  return {Json::parse(variable(kName).value_or("{}"), kName), kName};
}

}  // namespace

std::optional<ConvertedTable> converted_table(const Path& given) {
  if (const std::optional<Frame> frame = frame_named(given)) return ConvertedTable{given, frame->origin};
  const JsonFields table = conversions().object("tables").object(given.string());
  if (!table.has("file")) return std::nullopt;
  return ConvertedTable{table.text("file", ""), table.text("origin", ""), table.flag("is_sheet", false)};
}

size_t conversion_bytes() { return static_cast<size_t>(conversions().integer("bytes", 0)); }

}  // namespace tightfit

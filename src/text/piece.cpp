#include "text/piece.h"

#include <algorithm>
#include <utility>

#include "text/unicode.h"

namespace tightfit::text {

Rewritten with_prefix(std::string_view prefix, Piece piece) {
  Rewritten out;
  if (piece.text.empty()) return out;
  out.reserve(piece, prefix.size() + piece.text.size());
  out.text += prefix;
  out.trace_to(piece, 0);
  out.append(piece);
  return out;
}

Rewritten traced_in_order(std::string text, std::span<const uint32_t> used, Piece source) {
  Rewritten out{std::move(text)};
  if (!source.is_traced()) return out;
  out.origins.reserve(out.text.size());
  size_t next = 0;
  for (const uint32_t count : used) {
    const size_t byte = count == 0 && next > 0 ? next - 1 : std::min(next, source.text.size() - 1);
    out.origins.insert(out.origins.end(), character_bytes(out.text[out.origins.size()]), source.origins[byte]);
    for (uint32_t i = 0; i < count && next < source.text.size(); ++i) next += character_bytes(source.text[next]);
  }
  return out;
}

}  // namespace tightfit::text

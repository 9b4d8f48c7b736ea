#include "text/kmers.h"

#include <algorithm>
#include <string>

namespace tightfit::text {

void for_each_piece_of_kmers(std::string_view text, int64_t k, const std::function<void(std::string_view)>& visit) {
  constexpr std::string_view kSpaces = " \t\r\n";
  constexpr size_t kPieceBytes = 4096;
  std::string piece;
  for (size_t start = text.find_first_not_of(kSpaces); start != std::string_view::npos;) {
    const std::string_view word = text.substr(start, text.find_first_of(kSpaces, start) - start);
    const bool is_ascii = std::ranges::all_of(word, [](unsigned char byte) { return byte < 0x80; });
    const size_t size = is_ascii ? std::min(word.size(), static_cast<size_t>(k)) : word.size();
    for (size_t first = 0; first + size <= word.size(); ++first) {
      if (piece.size() > kPieceBytes) {
        visit(piece);
        piece = " ";
      } else if (!piece.empty()) {
        piece += ' ';
      }
      piece += word.substr(first, size);
    }
    start = text.find_first_not_of(kSpaces, start + word.size());
  }
  visit(piece);
}

}  // namespace tightfit::text

#include "text/kmers.h"

#include <algorithm>
#include <string>
#include <vector>

namespace tightfit::text {
namespace {

// Calls `note(kmer, end)` with each k-mer as a view of `text`, and with its end in the next piece to be visited.
template <class Note, class Visit>
void write_kmers(std::string_view text, int64_t k, Note note, const Visit& visit) {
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
      const std::string_view kmer = word.substr(first, size);
      piece += kmer;
      note(kmer, piece.size());
    }
    start = text.find_first_not_of(kSpaces, start + word.size());
  }
  visit(piece);
}

}  // namespace

void for_each_piece_of_kmers(std::string_view text, int64_t k, const std::function<void(std::string_view)>& visit) {
  write_kmers(text, k, [](std::string_view, size_t) {}, visit);
}

LocatedTokens locate_in_kmers(std::string_view text, int64_t k,
                              const std::function<LocatedTokens(std::string_view)>& locate) {
  struct Kmer {
    TextRange in_text;
    size_t end_in_piece;
  };
  std::vector<Kmer> kmers;
  const auto note = [&](std::string_view kmer, size_t end) {
    const auto start = static_cast<uint32_t>(kmer.data() - text.data());
    kmers.push_back({{start, start + static_cast<uint32_t>(kmer.size())}, end});
  };
  // A space belongs to the k-mer after it.
  const auto kmer_at = [&](size_t byte) {
    return &*std::ranges::upper_bound(kmers.begin(), kmers.end() - 1, byte, {}, &Kmer::end_in_piece);
  };
  LocatedTokens tokens;
  write_kmers(text, k, note, [&](std::string_view piece) {
    const LocatedTokens more = locate(piece);
    tokens.ids.insert(tokens.ids.end(), more.ids.begin(), more.ids.end());
    const Kmer* last = nullptr;
    for (const TextRange range : more.ranges) {
      const Kmer* first = kmer_at(range.start);
      tokens.starts_word.push_back(first != last);
      last = range.end > range.start ? kmer_at(range.end - 1) : first;
      tokens.ranges.push_back({first->in_text.start, last->in_text.end});
    }
    kmers.clear();
  });
  return tokens;
}

}  // namespace tightfit::text

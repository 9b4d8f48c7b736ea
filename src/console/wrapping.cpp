#include "console/wrapping.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "base/wording.h"
#include "tightfit/messages.h"

namespace tightfit {
namespace {

constexpr size_t kUsualWidth = 80;
constexpr size_t kFactColumn = 11;
constexpr size_t kMostSpacesInAPath = 8;

// Most characters from U+3000 to U+DFFF, and most beyond U+FFFF, are two columns wide.
size_t columns_of(std::string_view text) {
  size_t columns = 0;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if ((byte & 0xc0U) != 0x80) columns += (byte >= 0xe3 && byte <= 0xed) || byte >= 0xf0 ? 2 : 1;
  }
  return columns;
}

// Returns the place of the next space that is outside quotes, or the line's end. An apostrophe opens no quote.
size_t end_of_word(std::string_view line, size_t start) {
  size_t at = start;
  for (; at < line.size() && line[at] != ' '; ++at) {
    const bool opens = line[at] == '"' || line[at] == '`' || (line[at] == '\'' && (at == start || line[at - 1] == '$'));
    if (const size_t closing = opens ? line.find(line[at], at + 1) : std::string_view::npos;
        closing != std::string_view::npos)
      at = closing;
  }
  return at;
}

// Messages do not quote paths, so only the file system can tell whether a space is part of one. The rest of the path
// need not exist yet, once the name with the space in it does.
bool ends_inside_a_path(std::string_view words) {
  if (words.find('/') == std::string_view::npos) return false;
  words.remove_prefix(words.starts_with('(') ? 1 : 0);
  words = words.substr(0, words.find('/', words.rfind(' ')));
  std::error_code ignored;
  return std::filesystem::exists(words, ignored) ||
         std::filesystem::exists(words.substr(0, words.find_last_not_of(".,:;)") + 1), ignored);
}

// Returns the end of the piece that begins at `start`, which is a word, a path with spaces, or a flag with its value.
size_t end_of_piece(std::string_view line, size_t start) {
  const size_t first_end = end_of_word(line, start);
  const std::string_view rest = line.substr(std::min(first_end + 1, line.size()));
  const bool is_flag = line.substr(start).starts_with("--") && line.find_first_of(".,:;?", start) >= first_end;
  if (is_flag && !rest.empty() && !rest.starts_with("--") && !rest.starts_with(' '))
    return end_of_piece(line, first_end + 1);
  size_t end = first_end;
  for (size_t further = first_end, spaces = 0; further < line.size() && spaces < kMostSpacesInAPath; ++spaces) {
    further = end_of_word(line, further + 1);
    if (ends_inside_a_path(line.substr(start, further - start))) end = further;
  }
  return end;
}

}  // namespace

std::optional<size_t> terminal_width(int descriptor) {
  if (isatty(descriptor) != 1) return std::nullopt;
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsualWidth;
}

std::optional<size_t> output_width() { return terminal_width(STDOUT_FILENO); }

std::string wrapped(std::string_view line, size_t indent, std::optional<size_t> width) {
  if (!width || columns_of(line) <= *width) return std::string(line);
  std::string text;
  size_t column = 0;
  for (size_t end = 0, start = line.find_first_not_of(' '); start != std::string_view::npos;
       start = line.find_first_not_of(' ', end)) {
    size_t gap = start - end;
    end = end_of_piece(line, start);
    const std::string_view piece = line.substr(start, end - start);
    if (column > indent && column + gap + columns_of(piece) > *width) {
      text += '\n';
      column = 0;
      gap = indent;
    }
    text.append(gap, ' ').append(piece);
    column += gap + columns_of(piece);
  }
  return text;
}

std::string fact_line(std::string_view name, std::string_view value, std::optional<size_t> width) {
  return wrapped(printable(fmt::format("{:<{}} {}", name, kFactColumn - 1, value)), kFactColumn, width) + '\n';
}

std::string next_line(std::span<const std::string> words, std::optional<size_t> width) {
  constexpr std::string_view kBreak = " \\";
  std::string text = fmt::format("{:<{}}", "next", kFactColumn - 1);
  size_t column = text.size();
  for (size_t i = 0; i < words.size(); ++i) {
    std::string piece = ' ' + words[i];
    if (words[i].starts_with("--") && i + 1 < words.size() && !words[i + 1].starts_with("--"))
      piece += ' ' + words[++i];
    if (width && column > kFactColumn && column + columns_of(piece) + kBreak.size() > *width) {
      column = kFactColumn - 1;
      text.append(kBreak).append("\n").append(column, ' ');
    }
    text += piece;
    column += columns_of(piece);
  }
  return text + '\n';
}

}  // namespace tightfit

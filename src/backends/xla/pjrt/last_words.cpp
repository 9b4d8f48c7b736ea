#include "backends/xla/pjrt/last_words.h"

#include <algorithm>

namespace tightfit::pjrt {
namespace {

constexpr int kMostLines = 4;

size_t next_line(std::string_view log, size_t at) { return std::min(log.find('\n', at), log.size() - 1) + 1; }

// Abseil's start with "F0612 10:15:00", and TensorFlow's with "2025-06-12 10:15:00.000000: F ".
bool is_fatal(std::string_view line) {
  return (line.starts_with('F') && line.find_first_not_of("0123456789", 1) == 5) ||
         line.substr(0, 40).find(": F ") != std::string_view::npos;
}

bool is_stack_trace(std::string_view line) {
  return line.starts_with("*** ") || line.starts_with("    @") || line.starts_with("PC: @");
}

}  // namespace

std::string_view last_words(std::string_view log) {
  size_t start = 0;
  while (start < log.size() && !is_fatal(log.substr(start, next_line(log, start) - start))) {
    start = next_line(log, start);
  }
  if (start == log.size()) {
    // A flag parser's complaint is whole in one line.
    for (int lines = 0; lines < kMostLines && start > 1 && !log.substr(start).starts_with("ERROR: "); ++lines) {
      start = log.rfind('\n', start - 2) + 1;
    }
    return log.substr(start);
  }
  size_t end = start;
  for (int lines = 0; lines < kMostLines && end < log.size() && !is_stack_trace(log.substr(end)); ++lines) {
    end = next_line(log, end);
  }
  return log.substr(start, end - start);
}

}  // namespace tightfit::pjrt

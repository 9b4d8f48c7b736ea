#include "train/tables/grown_tokenizer.h"

#include <algorithm>
#include <string_view>

namespace tightfit {
namespace {

// A token such as \theta stays as it is.
std::string unescaped_token(const std::string& token) {
  std::string plain;
  for (size_t at = 0; at < token.size(); at += 2) {
    const size_t kind = token[at] == '\\' ? std::string_view("nrt").find(token[at + 1]) : std::string_view::npos;
    if (kind == std::string_view::npos) return token;
    plain += std::string_view("\n\r\t")[kind];
  }
  return plain;
}

}  // namespace

GrownTokenizer::GrownTokenizer(const Path& source, std::span<const std::string> tokens) {
  std::vector<std::string> plain(tokens.size());
  std::ranges::transform(tokens, plain.begin(), unescaped_token);
  new_tokens_ = export_with_new_tokens(source, folder(), plain);
  std::ranges::sort(new_tokens_, {}, &NewToken::id);
}

}  // namespace tightfit

#include "model_files/special_id_check.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/system.h"
#include "data/tokens/special_ids.h"
#include "text/special_tokens.h"

namespace tightfit {
namespace {

constexpr std::string_view kPad = "pad_token";

// Whether the model takes a token for padding, and gives it no position of its own.
bool is_passed_over(const Architecture& architecture, int32_t id) {
  std::array<int32_t, 2> positions{};
  architecture.positions(std::array{id, id}, positions);
  return positions[0] == positions[1];
}

struct Disagreement {
  std::string_view role;
  std::vector<int32_t> in_config;
  int32_t in_tokenizer;
};

class Comparison {
 public:
  Comparison(const ModelFolder& model, const Path& tokenizer_folder) : model_(model), tokenizer_(tokenizer_folder) {
    for (const std::string_view role : text::kTokenRoles) {
      const std::vector<int32_t> ids = configured_ids(model, role);
      const std::optional<int32_t> own = tokenizer_.id_of_role(role);
      if (!own || ids.empty() || std::ranges::count(ids, *own) > 0 || is_customary(role, ids.front())) continue;
      found_.push_back({role, ids, *own});
    }
  }

  std::optional<std::string> warning() const {
    if (found_.empty()) return std::nullopt;
    std::vector<std::string> parts;
    std::vector<std::string> corrections;
    parts.reserve(found_.size());
    corrections.reserve(found_.size() + 1);
    for (const auto& [role, in_config, in_tokenizer] : found_) {
      parts.push_back(fmt::format("{}_id is {} in the config and {} in the tokenizer", role,
                                  fmt::join(in_config, " or "), in_tokenizer));
      corrections.push_back(fmt::format(R"("{}_id": {})", role, in_tokenizer));
    }
    std::string consequence = "Rows get the tokenizer's ids, and the export keeps the config's";
    std::string_view caution;
    if (const auto pad = std::ranges::find(found_, kPad, &Disagreement::role); pad != found_.end()) {
      const int32_t id = pad->in_config.front();
      consequence = fmt::format("The model takes {} for padding, and never trains its embedding", describe(id));
      if (is_passed_over(*model_.architecture, id)) {
        consequence += " or gives it a position of its own";
        // Positions count on from the pad id.
        const int64_t positions = model_.architecture->length_limit() + pad->in_tokenizer + 1;
        corrections.push_back(fmt::format(R"("max_position_embeddings": {})", positions));
        caution = " Leave it for weights that were pre-trained like this, since the pad id shifts every position.";
      }
    }
    return fmt::format(
        "the special ids disagree: {}. {}.\nCheck that this is the model's own tokenizer. For new weights, set {} in "
        "{}.{}",
        fmt::join(parts, "; "), consequence, fmt::join(corrections, ", "), model_.config.place(), caution);
  }

 private:
  // Many published models differ in these ways, and come to no harm.
  bool is_customary(std::string_view role, int32_t id) const {
    if (!std::ranges::binary_search(tokenizer_.special_ids(), id)) return false;
    // BERT's default pad id is often left in place beside XLM-R's tokenizer.
    if (model_.architecture->token_pooling() != Pooling::last)
      return role == kPad && id == 0 && !is_passed_over(*model_.architecture, id);
    // A decoder's text and chat end in different tokens, and its export gets a pad id of its own.
    return role != "eos_token" || tokenizer_.id_of_role("bos_token") != id;
  }

  std::string describe(int32_t id) const {
    for (const std::string_view role : text::kTokenRoles) {
      if (tokenizer_.id_of_role(role) == id) return fmt::format("every {} (id {})", role, id);
    }
    return fmt::format("token {}", id);
  }

  const ModelFolder& model_;
  Tokenizer tokenizer_;
  std::vector<Disagreement> found_;
};

}  // namespace

std::vector<int32_t> configured_ids(const ModelFolder& model, std::string_view role) {
  constexpr int32_t kDefaultPad = 1;
  std::vector<int32_t> ids = ids_at(model.config.json(), fmt::format("{}_id", role));
  if (ids.empty() && role == kPad && is_passed_over(*model.architecture, kDefaultPad)) ids.push_back(kDefaultPad);
  return ids;
}

std::optional<std::string> warning_of_special_ids(const ModelFolder& model, const Path& tokenizer_folder) {
  std::optional<std::string> warning = Comparison(model, tokenizer_folder).warning();
  release_free_memory();
  return warning;
}

}  // namespace tightfit

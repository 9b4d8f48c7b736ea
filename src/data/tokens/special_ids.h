// Finds a model's special token ids, for input that is already tokenised. A tokenizer helps, but is not needed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/json.h"
#include "text/tokenizer.h"

namespace tightfit {

struct SpecialIds {
  std::optional<int64_t> pad;
  std::vector<int64_t> ends;  // ids that open or close a row, such as bos, eos, [CLS] and [SEP]
  bool from_tokenizer = false;
  std::string note;                  // about a tokenizer that is there and cannot be read, or ""
  std::optional<int64_t> other_pad;  // an exported model's padding id, if its run used another
  bool pad_is_given = false;         // by --pad-id
  // The tokenizer puts these ids before and after every text, if it puts any.
  std::optional<int64_t> opening;
  std::optional<int64_t> closing;
};

// Reads the tokenizer if there is one, and the model's config. The tokenizer has to be readable only if it is outside
// the model's folder, since the user then asked for it. `pad_id` overrides both.
SpecialIds find_special_ids(const Path& tokenizer_folder, const Path& model_folder, std::optional<int64_t> pad_id);

// Returns the padding id of the tokenizer in `folder`, or else that of the config there.
std::optional<int32_t> find_pad_id(const Tokenizer& tokenizer, const Path& folder);

// A config gives one id, a list of them, or none.
std::vector<int32_t> ids_at(const Json& config, std::string_view key);

// Lists the files of a tokenizer in any of Transformers' formats.
std::vector<Path> tokenizer_files_in(const Path& folder);

}  // namespace tightfit

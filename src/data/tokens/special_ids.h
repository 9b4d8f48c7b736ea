// What reading token ids takes from a model's files. A tokenizer adds to it, but is not needed.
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
  std::vector<int64_t> ends;  // that open or close a row, such as bos, eos, [CLS] and [SEP]
  bool from_tokenizer = false;
  std::string note;                  // on a tokenizer that is there and cannot be read, or ""
  std::optional<int64_t> other_pad;  // an export's, where that is not the one its run had
  bool pad_is_given = false;         // by --pad-id
  // The ids that the tokenizer puts before and after every text, if it does.
  std::optional<int64_t> opening;
  std::optional<int64_t> closing;
};

// From the tokenizer if there is one, and from the model's config. Only a tokenizer that lies elsewhere, and so was
// asked for, has to be readable. `pad_id` overrides both.
SpecialIds find_special_ids(const Path& tokenizer_folder, const Path& model_folder, std::optional<int64_t> pad_id);

// The id of the padding token of the tokenizer in `folder`, else that of the config there.
std::optional<int32_t> find_pad_id(const Tokenizer& tokenizer, const Path& folder);

// A config gives one id, a list of them, or none.
std::vector<int32_t> ids_at(const Json& config, std::string_view key);

// The files of a tokenizer in any of Transformers' formats.
std::vector<Path> tokenizer_files_in(const Path& folder);

}  // namespace tightfit

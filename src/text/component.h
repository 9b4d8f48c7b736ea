// Reading the parts of a tokenizer.json, with errors that name the file and the part.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace tightfit::text {

// Leaves room for added tokens to be numbered after the vocabulary.
inline constexpr int32_t kMaxTokenId = std::numeric_limits<int32_t>::max() / 2;

[[noreturn]] void refuse_damaged(std::string_view place, std::string_view fault);
// `known` lists what would have been accepted.
[[noreturn]] void refuse_unsupported(std::string_view place, std::string_view name, std::string_view known);

std::string required_text(const JsonFields& fields, std::string_view key);
JsonFields object_at(const JsonFields& fields, std::string_view key);
// Empty when the key is absent.
const Json::Array& list_at(const JsonFields& fields, std::string_view key);
std::vector<JsonFields> objects_at(const JsonFields& fields, std::string_view key);
// The members of nested "Sequence" components, in order, or the component itself. Empty when the key is absent.
std::vector<JsonFields> steps_at(const JsonFields& fields, std::string_view key, std::string_view members_key);

int32_t token_id(const Json& value, std::string_view place);

}  // namespace tightfit::text

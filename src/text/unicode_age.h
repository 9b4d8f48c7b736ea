// The `tokenizers` library has its general categories from Unicode 8 and its normal forms from Unicode 9, while
// utf8proc follows the current standard. To give the same ids, newer characters must count as unassigned.
#pragma once

namespace tightfit::text {

// Meaningful for format characters, punctuation and nonspacing marks.
bool is_newer_than_categories(char32_t character);
// Meaningful for marks, and for characters that decompose or compose.
bool is_newer_than_normal_forms(char32_t character);

}  // namespace tightfit::text

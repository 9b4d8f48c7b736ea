#include "data/labels/categories.h"

#include "base/error.h"
#include "base/sizes.h"
#include "base/wording.h"
#include "data/cells/label_cells.h"

namespace tightfit {

void Categories::append(const StringList& cells) {
  for (size_t row = 0; row < cells.size(); ++row) {
    const std::string_view value = trimmed(cells[row]);
    auto found = numbers_.find(value);
    if (found == numbers_.end()) {
      bytes_ += value.size();
      if (numbers_.size() == kMostValues || bytes_ > kMostBytes) {
        refuse(
            "--by: in {}, that column has more than {} different values, or more than {} of them.\nName a column of a "
            "few categories, such as a language.",
            file_, with_commas(kMostValues), format_bytes(kMostBytes));
      }
      found = numbers_.emplace(value, static_cast<uint32_t>(numbers_.size())).first;
    }
    of_row_.push_back(found->second);
  }
}

}  // namespace tightfit

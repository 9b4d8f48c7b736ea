#include "text/truncation.h"

#include <algorithm>

namespace tightfit::text {
namespace {

void shorten(Ids& ids, size_t length, Truncate keep) {
  if (ids.size() <= length) return;
  size_t tail = keep == Truncate::tail ? length : 0;
  if (keep == Truncate::both) tail = length / 2;
  ids.erase(ids.begin() + static_cast<ptrdiff_t>(length - tail), ids.end() - static_cast<ptrdiff_t>(tail));
}

}  // namespace

void truncate_longest_first(Ids& first, Ids& second, size_t room, Truncate keep) {
  // When both are cut, the odd token goes to the longer, and in a tie to the second.
  Ids& longer = first.size() > second.size() ? first : second;
  Ids& shorter = &longer == &first ? second : first;
  if (shorter.size() + longer.size() <= room) return;
  shorten(shorter, room / 2, keep);
  shorten(longer, room - shorter.size(), keep);
}

}  // namespace tightfit::text

#pragma once

#include <cstddef>
#include <span>

namespace tightfit::text {

// Cuts `ids` into as few windows as hold `room` each. They differ in length by one at most.
template <class Id, class Visit>
void for_each_window(std::span<const Id> ids, size_t room, Visit visit) {
  for (size_t windows = (ids.size() + room - 1) / room; windows > 0; --windows) {
    const size_t length = (ids.size() + windows - 1) / windows;
    visit(ids.first(length));
    ids = ids.subspan(length);
  }
}

}  // namespace tightfit::text

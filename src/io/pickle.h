// A reader of Python's pickle format that runs nothing. A call is recorded as data, for the caller to interpret.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "io/file_cursor.h"

namespace tightfit {

struct PickleValue {
  enum class Kind : uint8_t {
    none,
    integer,     // booleans too
    text,        // bytes too
    opaque,      // a float, or an integer of more than 64 bits; `text` has its bytes
    global,      // `text` is "module.name"
    sequence,    // a tuple or a list
    dictionary,  // ordered or not; `items` are keys and values by turns
    call,        // `text` is the global, and `items` its arguments
    persistent,  // a reference to data outside the pickle; `items` holds its id
  };

  Kind kind = Kind::none;
  int64_t integer = 0;
  std::string text;
  // Values may be shared, and may contain themselves.
  std::vector<const PickleValue*> items;
  int depth = 0;  // of its items, when they were added
};

class Pickle {
 public:
  // Refuses a global, given as "module.name", by throwing.
  using GlobalCheck = void (*)(const InputFile& file, std::string_view name);

  // Reads one pickle of protocol 2 to 5, and leaves the cursor after it. Its values are limited in number, size
  // and depth.
  Pickle(FileCursor& cursor, GlobalCheck check);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const PickleValue& root() const { return *root_; }
  const std::deque<PickleValue>& values() const { return values_; }

 private:
  std::deque<PickleValue> values_;
  const PickleValue* root_;
};

}  // namespace tightfit

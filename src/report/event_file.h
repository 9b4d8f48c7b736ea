#pragma once

#include <fstream>
#include <string_view>

#include "base/json.h"

namespace tightfit {

// Lines of a run's log as the scalars of a TensorBoard event file. Like the log it grows at its end, and a reader stops
// before a record that is not whole.
class EventFile {
 public:
  // Replaces the earlier ones in `folder`. Its name is new, so that a TensorBoard that is running notices it.
  explicit EventFile(const Path& folder);

  void add(const JsonFields& line);
  // Fails if anything could not be written.
  void flush();

 private:
  void add_record(std::string_view event);

  Path path_;
  std::ofstream file_;
};

}  // namespace tightfit

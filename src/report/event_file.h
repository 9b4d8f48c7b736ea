#pragma once

#include <fstream>
#include <string_view>

#include "base/json.h"

namespace tightfit {

// Lines of a run's log as the scalars of a TensorBoard event file. Like the log it grows at its end, and a reader stops
// before a record that is not whole.
class EventFile {
 public:
  // Its name is new, so that a TensorBoard that is running notices it.
  static Path new_path_in(const Path& folder);
  explicit EventFile(Path path);

  void add(const JsonFields& line);
  // Fails if anything could not be written.
  void flush();

 private:
  void add_record(std::string_view event);

  Path path_;
  std::ofstream file_;
};

}  // namespace tightfit

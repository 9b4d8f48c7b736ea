// Writes Parquet through pyarrow, in a process of its own: python/tightfit/command/parquet_output.py.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/files.h"
#include "base/sizes.h"

namespace tightfit {

class ParquetProcess {
 public:
  // A memory plan counts this much for the process.
  static constexpr size_t kBytes = 160 * kMebibyte;
  // Only the `tightfit` command knows how to start the process, so the library alone cannot.
  static bool is_available();

  // Throws `DoesNotFit` for a table so wide and long that the process needs more than `kBytes`, and --memory lacks it.
  // `bytes` is a bound on the size of its columns in Arrow.
  static void check_room(const Path& name, size_t columns, uint64_t bytes);

  // The process writes the file `name` to the descriptor.
  ParquetProcess(Path name, int descriptor);
  ParquetProcess(const ParquetProcess&) = delete;
  ParquetProcess& operator=(const ParquetProcess&) = delete;
  ~ParquetProcess();

  // It takes a line of JSON with each column's type, and then the rows as JSON Lines.
  void write(std::string_view text);
  // Fails unless the file is whole.
  void finish();

 private:
  Path name_;
  pid_t process_ = 0;
  int socket_ = -1;  // the process's standard input and standard error
};

}  // namespace tightfit

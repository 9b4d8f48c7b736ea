// Stands in for libFuzzer: gives each file on the command line to the parser once.
#include <cstdio>
#include <exception>
#include <span>
#include <string>

#include "base/files.h"
#include "entry.h"

int main(int argc, char** argv) try {
  for (const char* name : std::span(argv, argc).subspan(1)) {
    const std::string input = tightfit::read_file(name);
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  }
  return 0;
} catch (const std::exception& fault) {
  static_cast<void>(std::fputs(fault.what(), stderr));
  return 1;
}

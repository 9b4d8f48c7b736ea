#pragma once

#include <cstddef>
#include <cstdint>

// An input is files, each as a line "==> NAME", and its content, with a line break between them. The parser that
// TIGHTFIT_FUZZ_PARSER names is given the first. They are written under TIGHTFIT_FUZZ_FOLDER, and a name may
// start with one folder.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

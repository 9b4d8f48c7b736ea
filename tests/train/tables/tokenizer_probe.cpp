// Learns a tokenizer for tests/python/text/test_tokenizers_learnt.py. The arguments are a table with the column `text`,
// a model, the size, and a new folder, which gets `learnt` (a copy) and `export`. Prints the memory as JSON.
#include <iostream>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/system.h"
#include "data/rows/row_source.h"
#include "model_files/model_folder.h"
#include "recorder.h"
#include "train/tables/learnt_tokenizer.h"

int main(int count, char** words) {
  using namespace tightfit;
  const std::vector<std::string> arguments(words + 1, words + count);
  const ModelFolder model(arguments.at(1));
  Recorder observer;
  const size_t before = resident_bytes();
  const LearntTokenizer learnt({.path = arguments.at(0), .text = {"text"}}, model, std::stoll(arguments.at(2)), 0,
                               observer);
  const Json report = Json::Object{
      {"bound", learnt.peak_bytes()}, {"taken", peak_resident_bytes() - before}, {"header", observer.facts}};
  std::cout << report.dump() << '\n';

  const Path out = arguments.at(3);
  export_tokenizer(learnt.folder(), out / "export");
  copy_file(learnt.folder() / "config.json", out / "export/config.json");
  copy(learnt.folder(), out / "learnt");
}

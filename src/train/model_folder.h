#pragma once

#include <memory>

#include "base/json.h"
#include "models/architecture.h"

namespace tightfit {

// A Hugging Face model's folder. Opening reads and checks `config.json`, and refuses an unsupported family by name.
struct ModelFolder {
  explicit ModelFolder(const Path& folder);

  Path path;
  JsonFields config;
  std::shared_ptr<const Architecture> architecture;
};

}  // namespace tightfit

// Keeps a table's tokens on disk, so that the folds of a run need not each read and tokenise it.
#pragma once

#include <functional>
#include <span>

#include "base/scratch_file.h"
#include "text/tokenizer.h"

namespace tightfit {

class TokenSpool {
 public:
  void append(std::span<const Encoding> rows);
  // Gives the rows back in the same batches, which the last bits of their logits depend on.
  void replay(const std::function<void(std::span<const Encoding>)>& visit) const;

 private:
  ScratchFile file_;
};

}  // namespace tightfit

// Keeps a table's tokens on disk, so that the folds of a run need not each read and tokenise it.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "base/scratch_file.h"
#include "data/tokens/encoded_row.h"
#include "text/tokenizer.h"

namespace tightfit {

// It only saves time. So it gives up where no disk has room, or where its file would lie in memory, outside the plan.
class TokenSpool {
 public:
  void append(std::span<const EncodedRow> rows);
  bool is_whole() const { return !has_given_up_; }
  // Gives the rows back in the same batches, on which the last bits of their logits depend.
  void replay(const std::function<void(std::span<const EncodedRow>)>& visit) const;

 private:
  std::optional<ScratchFile> file_;
  bool has_given_up_ = false;
};

}  // namespace tightfit

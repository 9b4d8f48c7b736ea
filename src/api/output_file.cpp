#include "api/output_file.h"

#include "base/error.h"
#include "train/run_folder.h"

namespace tightfit {

void prepare_output(const Path& out, const TableRequest& data, const Path& model) {
  std::error_code ignored;
  for (const Path& input : {data.path, data.label_array, data.mask_array}) {
    if (equivalent(out, input, ignored)) refuse("--out: {} is the table being read.\nName another file.", out.string());
  }
  const Path ending = out.extension();
  const bool is_model_file =
      ending == ".json" || ending == ".safetensors" || ending == ".txt" || ending == ".bin" || ending == ".model";
  if (is_model_file && equivalent(out, model / out.filename(), ignored)) {
    refuse("--out: {} is one of the model's files.\nName another file.", out.string());
  }
  create_parent_folders(out);
}

}  // namespace tightfit

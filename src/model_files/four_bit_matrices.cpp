#include "model_files/four_bit_matrices.h"

#include <algorithm>

#include "base/error.h"
#include "io/four_bit_tensor.h"

namespace tightfit {

FourBitMatrices::FourBitMatrices(const ModelFolder& folder, bool is_random)
    : quantizes(folder.quantizes),
      is_quantised_model_(folder.is_quantised() && !is_random),
      architecture_(folder.architecture),
      skipped_modules_(folder.config.object("quantization_config").strings("llm_int8_skip_modules")) {
  try {
    if (is_quantised_model_) files_ = std::make_shared<const WeightFiles>(folder.path);
  } catch (const InputError&) {
    // A job that needs the weights is refused when it loads them.
    files_ = nullptr;
  }
}

std::optional<FourBits> FourBitMatrices::operator()(const Parameter& matrix) const {
  const FourBits nf4 = FourBits::of_blocks(matrix.shape[1]);
  if (files_) {
    for (const std::string& name : architecture_->stored_names(matrix.name)) {
      const StoredTensor* stored = files_->find(name);
      // `WeightSource` refuses one of another shape.
      if (stored != nullptr && stored->four_bits != nullptr && stored->shape == matrix.shape)
        return stored->four_bits->format();
    }
  } else if (is_quantised_model_) {
    const auto is_skipped = [&](const std::string& name) {
      return std::ranges::any_of(skipped_modules_, [&](const std::string& module) {
        return ("." + name).find("." + module + ".") != std::string::npos;
      });
    };
    if (std::ranges::none_of(architecture_->stored_names(matrix.name), is_skipped)) return nf4;
  }
  return quantizes ? std::optional(nf4) : std::nullopt;
}

}  // namespace tightfit

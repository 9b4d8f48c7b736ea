#include "graph/type.h"

#include "base/error.h"

namespace tightfit {

std::string to_string(const Type& type) {
  std::string height = std::to_string(type.fixed_height);
  if (type.extent != Extent::fixed) height = type.extent == Extent::tokens ? "tokens" : "rows";
  if (type.extent == Extent::masked) height = "masked";
  return fmt::format("{}{}[{}, {}]", type.layout == Layout::plain ? "" : "packed ", name_of(type.dtype), height,
                     type.width);
}

}  // namespace tightfit

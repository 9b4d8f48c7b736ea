#include "graph/ops/columns.h"

#include <numeric>
#include "graph/tape.h"

namespace tightfit::op {

Types infer(const Split& op, const Signature& in) {
  in.expect_count(1);
  in.expect(std::reduce(op.widths.begin(), op.widths.end()) == in.floats(0).width, "the width of all its parts");
  Types parts;
  for (const int64_t width : op.widths) parts.push_back(in[0].with(in[0].dtype, width));
  return parts;
}

Types infer(const Join& /*op*/, const Signature& in) {
  int64_t width = 0;
  for (size_t part = 0; part < in.size(); ++part) {
    in.expect(part, in.floats(0).with(in[0].dtype, in[part].width));
    width += in[part].width;
  }
  return {in[0].with(in[0].dtype, width)};
}

void derive(const Split& /*op*/, const Node& node, Tape& tape) {
  std::vector<ValueId> gradients = node.outputs;
  for (ValueId& part : gradients) part = tape.total(part);
  tape.add(node.inputs[0], tape.apply_all(Join{}, gradients)[0]);
}

}  // namespace tightfit::op

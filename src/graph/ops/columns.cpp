#include "graph/ops/columns.h"

#include "graph/tape.h"

namespace tightfit::op {

Types infer(const Split& op, const Signature& in) {
  in.expect_count(1);
  in.expect(op.parts > 0 && in.floats(0).width % op.parts == 0, "a width that its parts divide");
  Types parts(op.parts, in[0].with(in[0].dtype, in[0].width / op.parts));
  return parts;
}

Types infer(const Join& /*op*/, const Signature& in) {
  for (size_t part = 1; part < in.size(); ++part) in.expect(part, in[0]);
  return {in.floats(0).with(in[0].dtype, in[0].width * static_cast<int64_t>(in.size()))};
}

void derive(const Split& /*op*/, const Node& node, Tape& tape) {
  std::vector<ValueId> gradients = node.outputs;
  for (ValueId& part : gradients) part = tape.total(part);
  tape.add(node.inputs[0], tape.apply_all(Join{}, gradients)[0]);
}

}  // namespace tightfit::op

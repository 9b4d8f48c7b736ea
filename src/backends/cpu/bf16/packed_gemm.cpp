#include "backends/cpu/bf16/packed_gemm.h"

#include <dnnl.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "backends/cpu/arena.h"
#include "backends/cpu/passes.h"
#include "backends/cpu/processor.h"
#include "base/error.h"

namespace tightfit::cpu {
namespace {

using Tag = dnnl::memory::format_tag;
using Element = dnnl::memory::data_type;
using Description = dnnl::memory::desc;

// One packed weight serves every bucket, so its layout is the one that oneDNN picks for this many lines.
constexpr int64_t kTypicalLines = 1024;

// A primitive with its argument objects, which each call only points at new data.
class Bound {
 public:
  Bound(dnnl::primitive primitive, const dnnl::engine& engine,
        const std::vector<std::pair<int, Description>>& arguments)
      : primitive_(std::move(primitive)) {
    for (const auto& [role, description] : arguments) {
      memories_.emplace_back(description, engine, nullptr);
      arguments_.push_back({role, memories_.back().get()});
      bytes_.push_back(description.get_size());
    }
  }

  size_t bytes(size_t argument) const { return bytes_[argument]; }

  std::string implementation() const {
    const char* name = "";
    dnnl_primitive_desc_query(primitive_.get_primitive_desc(), dnnl_query_impl_info_str, 0, static_cast<void*>(&name));
    return name;
  }

  void run(dnnl::stream& stream, std::initializer_list<const void*> data) const {
    for (size_t i = 0; i < memories_.size(); ++i) memories_[i].set_data_handle(const_cast<void*>(data.begin()[i]));
    const auto status =
        dnnl_primitive_execute(primitive_.get(), stream.get(), static_cast<int>(arguments_.size()), arguments_.data());
    if (status != dnnl_success) fail("oneDNN failed, with status {}.", static_cast<int>(status));
    stream.wait();
  }

 private:
  dnnl::primitive primitive_;
  std::vector<dnnl::memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
  std::vector<size_t> bytes_;
};

dnnl::primitive_attr with_our_scratch() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

// The matmul's right operand is [inputs, outputs] going forward, and [outputs, inputs] going back.
dnnl::memory::dims weight_dims(int64_t outputs, int64_t inputs, Layout layout) {
  return layout == Layout::packed_for_forward ? dnnl::memory::dims{inputs, outputs}
                                              : dnnl::memory::dims{outputs, inputs};
}

}  // namespace

struct PackedGemm::Cache {
  const Description& packed(int64_t outputs, int64_t inputs, Layout layout) {
    const std::tuple key{outputs, inputs, layout};
    if (!layouts.contains(key)) {
      const auto dims = weight_dims(outputs, inputs, layout);
      const dnnl::matmul::primitive_desc typical(engine, {{kTypicalLines, dims[0]}, element, Tag::ab},
                                                 {dims, element, Tag::any},
                                                 {{kTypicalLines, dims[1]}, element, Tag::ab});
      layouts.emplace(key, typical.weights_desc());
    }
    return layouts.at(key);
  }

  // Arguments: weight, packed weight, scratch.
  const Bound& packer(int64_t outputs, int64_t inputs, Layout layout) {
    const std::tuple key{outputs, inputs, layout};
    if (const auto found = packers.find(key); found != packers.end()) return found->second;
    const Description stored(weight_dims(outputs, inputs, layout), Element::f32,
                             layout == Layout::packed_for_forward ? Tag::ba : Tag::ab);
    const dnnl::reorder::primitive_desc plan(engine, stored, engine, packed(outputs, inputs, layout),
                                             with_our_scratch());
    const Bound bound(
        dnnl::reorder(plan), engine,
        {{DNNL_ARG_SRC, stored}, {DNNL_ARG_DST, plan.dst_desc()}, {DNNL_ARG_SCRATCHPAD, plan.scratchpad_desc()}});
    return packers.emplace(key, bound).first->second;
  }

  // Arguments: left, right, result, scratch, and any bias.
  const Bound& matmul(const Product& p) {
    if (const auto found = matmuls.find(p); found != matmuls.end()) return found->second;
    const Description by_inputs({p.lines, p.inputs}, element, Tag::ab);
    const Description by_outputs({p.lines, p.outputs}, element, Tag::ab);
    std::array<Description, 3> operands;
    if (p.kind == Product::Kind::forward || p.kind == Product::Kind::forward_sum) {
      operands = {by_inputs, packed(p.outputs, p.inputs, Layout::packed_for_forward), by_outputs};
    } else if (p.kind == Product::Kind::input_grad) {
      operands = {by_outputs, packed(p.outputs, p.inputs, Layout::packed_for_backward), by_inputs};
    } else {
      operands = {Description({p.outputs, p.lines}, element, Tag::ba), by_inputs,
                  Description({p.outputs, p.inputs}, Element::f32, Tag::ab)};
    }

    const bool has_bias = p.adds && p.kind == Product::Kind::forward;
    const Description bias = has_bias ? Description({1, p.outputs}, Element::f32, Tag::ab) : Description();
    dnnl::primitive_attr attributes = with_our_scratch();
    if (p.adds && !has_bias) {
      dnnl::post_ops sum;
      sum.append_sum();
      attributes.set_post_ops(sum);
    }
    const dnnl::matmul::primitive_desc plan(engine, operands[0], operands[1], bias, operands[2], attributes);
    std::vector<std::pair<int, Description>> arguments = {{DNNL_ARG_SRC, operands[0]},
                                                          {DNNL_ARG_WEIGHTS, operands[1]},
                                                          {DNNL_ARG_DST, operands[2]},
                                                          {DNNL_ARG_SCRATCHPAD, plan.scratchpad_desc()}};
    if (has_bias) arguments.emplace_back(DNNL_ARG_BIAS, bias);
    return matmuls.try_emplace(p, dnnl::matmul(plan), engine, arguments).first->second;
  }

  bool native = this_processor().bf16;
  Element element = native ? Element::bf16 : Element::f32;
  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream{engine};
  std::map<std::tuple<int64_t, int64_t, Layout>, Description> layouts;
  std::map<std::tuple<int64_t, int64_t, Layout>, Bound> packers;
  std::map<Product, Bound> matmuls;
};

PackedGemm::PackedGemm() : cache_(std::make_unique<Cache>()) {}

PackedGemm::~PackedGemm() = default;

void PackedGemm::clear() {
  cache_->matmuls.clear();
  // oneDNN keeps a copy of each.
  const int capacity = dnnl::get_primitive_cache_capacity();
  dnnl::set_primitive_cache_capacity(0);
  dnnl::set_primitive_cache_capacity(capacity);
}

size_t PackedGemm::packed_bytes(const Type& type) {
  return cache_->packed(type.fixed_height, type.width, type.layout).get_size();
}

size_t PackedGemm::prepare_pack(const Matrix& weight, Layout layout) {
  const Bound& packer = cache_->packer(weight.height, weight.width, layout);
  return std::max(packer.bytes(2), cache_->native ? 0 : packer.bytes(1) / 2);
}

void PackedGemm::pack(Matrix weight, Layout layout, std::byte* packed, std::span<std::byte> scratch) {
  const Bound& packer = cache_->packer(weight.height, weight.width, layout);
  packer.run(cache_->stream, {weight.data, packed, scratch.data()});
  if (cache_->native) return;
  // Round the f32 copy as a bf16 one would be, so that results do not depend on the processor.
  const Matrix wide{packed, DType::f32, 1, static_cast<int64_t>(packer.bytes(1) / sizeof(float))};
  const Matrix narrow{scratch.data(), DType::bf16, 1, wide.width};
  copy(wide, narrow);
  copy(narrow, wide);
}

size_t PackedGemm::prepare(const Product& product) {
  const size_t own = aligned(cache_->matmul(product).bytes(3));
  if (cache_->native) return own;
  return own + aligned(product.lines * product.inputs * sizeof(float)) +
         aligned(product.lines * product.outputs * sizeof(float));
}

std::string PackedGemm::implementation(const Product& product) { return cache_->matmul(product).implementation(); }

void PackedGemm::multiply(const Product& product, Matrix left, Matrix right, const float* bias, Matrix result,
                          std::span<std::byte> scratch) {
  const Bound& matmul = cache_->matmul(product);
  std::byte* free = scratch.data() + aligned(matmul.bytes(3));
  const auto operand = [&](Matrix x, bool has_values) {
    if (cache_->native || x.dtype == DType::f32) return x;
    const Matrix wide{free, DType::f32, x.height, x.width};
    free += aligned(wide.bytes());
    if (has_values) copy(x, wide);
    return wide;
  };
  left = operand(left, true);
  if (product.kind == Product::Kind::weight_grad) right = operand(right, true);
  const Matrix sums = operand(result, product.adds && product.kind != Product::Kind::forward);
  matmul.run(cache_->stream, {left.data, right.data, sums.data, scratch.data(), bias});
  if (sums.data != result.data) copy(sums, result);
}

}  // namespace tightfit::cpu

#include "io/pickle.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/sizes.h"

namespace tightfit {
namespace {

using Kind = PickleValue::Kind;

// A tensor takes about 3 KiB of this, so there is room for about 10,000 in one file.
constexpr uint64_t kMostBytes = 32 * kMebibyte;
// What an instruction can add to the stack, the memo or a container.
constexpr uint64_t kInstructionBytes = 48;
constexpr size_t kLongestName = 256;
constexpr int kMostDepth = 100;
constexpr std::string_view kOrderedDict = "collections.OrderedDict";

// Named as in Python's pickletools.
enum class Opcode : uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  pop = '0',
  pop_mark = '1',
  binbytes = 'B',
  short_binbytes = 'C',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binpersid = 'Q',
  reduce = 'R',
  binstring = 'T',
  short_binstring = 'U',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  build = 'b',
  global = 'c',
  appends = 'e',
  binget = 'h',
  inst = 'i',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8a,
  short_binunicode = 0x8c,
  stack_global = 0x93,
  memoize = 0x94,
  frame = 0x95,
};

class Machine {
 public:
  Machine(FileCursor& cursor, Pickle::GlobalCheck check, std::deque<PickleValue>& values)
      : cursor_(cursor), check_(check), values_(values) {}

  const PickleValue* run() {
    while (root_ == nullptr) {
      instruction_at_ = cursor_.position();
      spend(kInstructionBytes);
      execute(cursor_.number<Opcode>());
    }
    return root_;
  }

 private:
  using Items = std::vector<const PickleValue*>;

  void execute(Opcode opcode) {
    switch (opcode) {
      case Opcode::stop:
        root_ = &pop();
        return;
      case Opcode::proto:
        return cursor_.skip(1);
      case Opcode::frame:
        return cursor_.skip(8);
      case Opcode::mark:
        return marks_.push_back(stack_.size());
      case Opcode::pop:
        pop();
        return;
      case Opcode::pop_mark:
        pop_to_mark();
        return;

      case Opcode::none:
        return push({});
      case Opcode::newfalse:
        return push_integer(0);
      case Opcode::newtrue:
        return push_integer(1);
      case Opcode::binint1:
        return push_integer(cursor_.number<uint8_t>());
      case Opcode::binint2:
        return push_integer(cursor_.number<uint16_t>());
      case Opcode::binint:
        return push_integer(cursor_.number<int32_t>());
      case Opcode::long1:
        return push_long(read_text(cursor_.number<uint8_t>()));
      case Opcode::binfloat:
        return push({.kind = Kind::opaque, .text = read_text(8)});
      case Opcode::short_binbytes:
      case Opcode::short_binstring:
      case Opcode::short_binunicode:
        return push({.kind = Kind::text, .text = read_text(cursor_.number<uint8_t>())});
      case Opcode::binbytes:
      case Opcode::binstring:
      case Opcode::binunicode:
        return push({.kind = Kind::text, .text = read_text(cursor_.number<uint32_t>())});

      case Opcode::empty_tuple:
      case Opcode::empty_list:
        return push({.kind = Kind::sequence});
      case Opcode::tuple1:
        return push({.kind = Kind::sequence, .items = pop_last(1)});
      case Opcode::tuple2:
        return push({.kind = Kind::sequence, .items = pop_last(2)});
      case Opcode::tuple3:
        return push({.kind = Kind::sequence, .items = pop_last(3)});
      case Opcode::tuple:
        return push({.kind = Kind::sequence, .items = pop_to_mark()});
      case Opcode::append:
        return extend(Kind::sequence, pop_last(1));
      case Opcode::appends:
        return extend(Kind::sequence, pop_to_mark());
      case Opcode::empty_dict:
        return push({.kind = Kind::dictionary});
      case Opcode::setitem:
        return extend(Kind::dictionary, pop_last(2));
      case Opcode::setitems:
        return extend(Kind::dictionary, pop_to_mark());

      case Opcode::binput:
        return remember(cursor_.number<uint8_t>());
      case Opcode::long_binput:
        return remember(cursor_.number<uint32_t>());
      case Opcode::memoize:
        return remember(memo_.size());
      case Opcode::binget:
        return recall(cursor_.number<uint8_t>());
      case Opcode::long_binget:
        return recall(cursor_.number<uint32_t>());

      case Opcode::global:
        return push_global(read_global());
      case Opcode::stack_global:
        return push_global(pop_global());
      case Opcode::inst:
        // Only so that the name is shown.
        push_global(read_global());
        break;
      case Opcode::reduce:
        return reduce();
      case Opcode::build:
        // A state_dict's `_metadata`, which holds only the versions of its modules.
        pop();
        return extend(Kind::dictionary, {});
      case Opcode::binpersid:
        return push({.kind = Kind::persistent, .items = pop_last(1)});
    }
    refuse(
        "{}: byte {} is the pickle instruction 0x{:02x}, which tensors and plain containers do not need.\n"
        "Download the file again, or save the model's state_dict() with torch.save's defaults.",
        cursor_.file().path().string(), instruction_at_, static_cast<unsigned>(opcode));
  }

  void require(bool holds) const {
    if (!holds) damaged(cursor_.file(), fmt::format("its pickle is damaged at byte {}", instruction_at_));
  }

  void spend(uint64_t bytes) {
    spent_ += bytes;
    if (spent_ <= kMostBytes) return;
    refuse(
        "{}: its pickle is damaged, or takes more than {} without the tensors' data.\n"
        "Download the file again, or save only the model's state_dict().",
        cursor_.file().path().string(), format_bytes(kMostBytes));
  }

  std::string read_text(uint32_t bytes) {
    spend(std::min<uint64_t>(bytes, cursor_.left()));
    return cursor_.text(bytes);
  }

  std::string read_line() {
    std::string line;
    for (char letter = cursor_.number<char>(); letter != '\n'; letter = cursor_.number<char>()) {
      require(line.size() < kLongestName);
      line += letter;
    }
    return line;
  }

  std::string read_global() {
    const std::string module = read_line();
    return module + "." + read_line();
  }

  std::string pop_global() {
    const Items parts = pop_last(2);
    for (const PickleValue* part : parts) require(part->kind == Kind::text && part->text.size() <= kLongestName);
    return parts[0]->text + "." + parts[1]->text;
  }

  void nest(PickleValue& container, const Items& items) const {
    for (const PickleValue* item : items) container.depth = std::max(container.depth, item->depth + 1);
    if (container.depth > kMostDepth)
      damaged(cursor_.file(), fmt::format("its pickle is nested more than {} deep, which is the limit", kMostDepth));
  }

  void push(PickleValue value) {
    spend(sizeof value);
    nest(value, value.items);
    stack_.push_back(&values_.emplace_back(std::move(value)));
  }

  void push_integer(int64_t value) { push({.kind = Kind::integer, .integer = value}); }

  // Little-endian two's complement.
  void push_long(std::string bytes) {
    if (bytes.size() > sizeof(int64_t)) return push({.kind = Kind::opaque, .text = std::move(bytes)});
    uint64_t bits = !bytes.empty() && static_cast<int8_t>(bytes.back()) < 0 ? ~uint64_t{0} : 0;
    for (size_t i = bytes.size(); i-- > 0;) bits = bits << 8U | static_cast<uint8_t>(bytes[i]);
    push_integer(static_cast<int64_t>(bits));
  }

  void push_global(std::string name) {
    if (name != kOrderedDict) check_(cursor_.file(), name);
    spend(name.size());
    push({.kind = Kind::global, .text = std::move(name)});
  }

  size_t above_mark() const { return stack_.size() - (marks_.empty() ? 0 : marks_.back()); }

  PickleValue& top() const {
    require(above_mark() > 0);
    return *stack_.back();
  }

  PickleValue& pop() {
    PickleValue& value = top();
    stack_.pop_back();
    return value;
  }

  Items pop_last(size_t count) {
    require(count <= above_mark());
    Items items(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  Items pop_to_mark() {
    require(!marks_.empty());
    Items items = pop_last(above_mark());
    marks_.pop_back();
    return items;
  }

  void extend(Kind kind, const Items& items) {
    PickleValue& container = top();
    require(container.kind == kind && (kind != Kind::dictionary || items.size() % 2 == 0));
    nest(container, items);
    container.items.insert(container.items.end(), items.begin(), items.end());
  }

  void remember(size_t key) { memo_[key] = &top(); }

  void recall(size_t key) {
    const auto place = memo_.find(key);
    require(place != memo_.end());
    stack_.push_back(place->second);
  }

  void reduce() {
    const PickleValue& arguments = pop();
    const PickleValue& function = pop();
    require(function.kind == Kind::global && arguments.kind == Kind::sequence);
    if (function.text != kOrderedDict) {
      spend(function.text.size() + arguments.items.size() * sizeof(void*));
      return push({.kind = Kind::call, .text = function.text, .items = arguments.items});
    }
    push({.kind = Kind::dictionary});
    if (arguments.items.empty()) return;
    // Python 2 passes the items as a list of pairs.
    require(arguments.items.size() == 1 && arguments.items[0]->kind == Kind::sequence);
    for (const PickleValue* pair : arguments.items[0]->items) {
      require(pair->kind == Kind::sequence && pair->items.size() == 2);
      spend(kInstructionBytes);
      extend(Kind::dictionary, pair->items);
    }
  }

  FileCursor& cursor_;
  Pickle::GlobalCheck check_;
  std::deque<PickleValue>& values_;
  std::vector<PickleValue*> stack_;
  std::vector<size_t> marks_;
  std::map<size_t, PickleValue*> memo_;
  const PickleValue* root_ = nullptr;
  uint64_t instruction_at_ = 0;
  uint64_t spent_ = 0;
};

}  // namespace

Pickle::Pickle(FileCursor& cursor, GlobalCheck check) : root_(Machine(cursor, check, values_).run()) {}

}  // namespace tightfit

#include "tests/isel/interpreter.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

#include "support/error.h"

namespace lathe::test {

using namespace mir;

namespace {

SignedBits asSigned(Bits bits, unsigned width) {
  return static_cast<SignedBits>(bits << (128 - width)) >> (128 - width);
}

bool bitAt(Bits bits, unsigned at) { return (bits >> at & 1) != 0; }

/// Calls `visit` with a zero of the host's float of that width.
template <typename Visit>
auto withFloatType(unsigned width, Visit visit) {
  if (width == 16) return visit(_Float16{});
  if (width == 32) return visit(float{});
  return width == 64 ? visit(double{}) : visit(Quad{});
}

template <typename Number>
Bits rounded(Number number, unsigned width) {
  return withFloatType(width, [&](auto result) {
    result = static_cast<decltype(result)>(number);
    Bits bits = 0;
    std::memcpy(&bits, &result, sizeof result);
    return bits;
  });
}

/// A 256-bit integer in two's complement, for exact results.
struct Exact {
  bool isNegative = false;
  Bits high = 0;
  Bits low = 0;

  static Exact of(Bits bits, unsigned width, bool isSigned) {
    const bool isNegative = isSigned && bitAt(bits, width - 1);
    return {isNegative, isNegative ? ~Bits{0} : 0, isSigned ? asSigned(bits, width) : bits};
  }
  Exact operator+(const Exact& other) const {
    const Bits top = high + other.high + (low + other.low < low ? 1 : 0);
    return {bitAt(top, 127), top, low + other.low};
  }
  Exact operator-() const { return Exact{false, ~high, ~low} + Exact{false, 0, 1}; }
  Exact operator*(const Exact& other) const {
    Exact product;
    for (unsigned at = 256; at-- > 0;) {
      product = product + product;
      if (bitAt(at < 128 ? other.low : other.high, at % 128)) product = product + *this;
    }
    return product;
  }
  Bits bitsFrom(unsigned first) const {
    return first == 128 ? high : low >> first | high << (127 - first) << 1;
  }
  bool fits(unsigned width, bool isSigned) const {
    const Exact back = of(low & maskOf(width), width, isSigned);
    return back.low == low && back.high == high;
  }
};

bool isOneOf(Opcode opcode, std::initializer_list<Opcode> opcodes) {
  return std::ranges::find(opcodes, opcode) != opcodes.end();
}

/// One lane of an instruction: the widths of its result and first input, and its inputs.
struct Step {
  Opcode opcode = G_ADD;
  unsigned width = 0;
  unsigned inputWidth = 0;
  std::array<Bits, 3> in{};
  Predicate predicate = Predicate::Eq;
};

struct LaneResult {
  LaneResult(Bits result, bool overflow = false) : value(result), flag(overflow) {}
  Bits value;
  bool flag;
};

/// None where the result is unspecified.
using Answer = std::optional<LaneResult>;

/// Everything whose exact result may not fit.
Answer evaluateExact(const Step& step) {
  const Opcode opcode = step.opcode;
  const unsigned n = step.width;
  const bool isSigned = infoOf(opcode).name[2] == 'S';
  const auto input = [&](size_t at) { return Exact::of(step.in[at], n, isSigned); };
  const Exact carry = {false, 0, step.in[2]};
  Exact exact;
  if (isOneOf(opcode, {G_SADDO, G_UADDO, G_SADDE, G_UADDE, G_SADDSAT, G_UADDSAT})) {
    exact = input(0) + input(1) + carry;
  } else if (isOneOf(opcode, {G_SSUBO, G_USUBO, G_SSUBE, G_USUBE, G_SSUBSAT, G_USUBSAT})) {
    exact = input(0) + -input(1) + -carry;
  } else if (isOneOf(opcode, {G_SMULO, G_UMULO, G_SMULH, G_UMULH})) {
    exact = input(0) * input(1);
  } else if (isOneOf(opcode, {G_SSHLSAT, G_USHLSAT})) {
    if (step.in[1] >= n) return {};
    exact = input(0) * Exact{false, 0, Bits{1} << step.in[1]};
  } else {
    fail("the interpreter does not know ", infoOf(opcode).name);
  }
  if (opcode == G_SMULH || opcode == G_UMULH) return exact.bitsFrom(n);
  const bool fits = exact.fits(n, isSigned);
  if (fits || !infoOf(opcode).name.ends_with("SAT")) return LaneResult(exact.low, !fits);
  const Bits greatest = maskOf(isSigned ? n - 1 : n);
  return exact.isNegative && opcode != G_USHLSAT ? ~greatest : greatest;
}

Answer evaluateBitByBit(const Step& step) {
  const unsigned n = step.width;
  const auto [a, b, c] = step.in;
  const auto gather = [&](auto bitFor) {
    Bits result = 0;
    for (unsigned at = 0; at < n; ++at) result |= Bits{bitFor(at)} << at;
    return result;
  };
  const auto funnel = [&](Bits high, Bits low, unsigned first) {
    return gather(
        [&](unsigned at) { return bitAt(first + at < n ? low : high, (first + at) % n); });
  };
  unsigned count = 0;
  if (a == 0 && isOneOf(step.opcode, {G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF})) return {};
  switch (step.opcode) {
    case G_ROTL: return funnel(a, a, n - b % n);
    case G_ROTR: return funnel(a, a, b % n);
    case G_FSHL: return funnel(a, b, n - c % n);
    case G_FSHR: return funnel(a, b, c % n);
    case G_BITREVERSE: return gather([&](unsigned at) { return bitAt(a, n - 1 - at); });
    case G_BSWAP: return gather([&](unsigned at) { return bitAt(a, n - 8 - at / 8 * 8 + at % 8); });
    case G_CTPOP:
      for (unsigned at = 0; at < n; ++at) count += bitAt(a, at) ? 1 : 0;
      return count;
    case G_CTLZ:
    case G_CTLZ_ZERO_UNDEF:
      while (count < n && !bitAt(a, n - 1 - count)) ++count;
      return count;
    case G_CTTZ:
    case G_CTTZ_ZERO_UNDEF:
      while (count < n && !bitAt(a, count)) ++count;
      return count;
    default: return evaluateExact(step);
  }
}

template <typename Number>
uint8_t outcomeOf(Number lhs, Number rhs) {
  if (lhs == rhs) return outcome::kEqual;
  if (lhs < rhs) return outcome::kLess;
  return lhs > rhs ? outcome::kGreater : outcome::kUnordered;
}

Answer evaluateInteger(const Step& step) {
  const unsigned n = step.inputWidth;
  const auto [a, b, c] = step.in;
  const SignedBits sa = asSigned(a, n);
  const SignedBits sb = asSigned(b, n);
  if (isOneOf(step.opcode, {G_SHL, G_LSHR, G_ASHR}) && b >= n) return {};
  const bool overflows = sb == -1 && a == Bits{1} << (n - 1);
  if ((isOneOf(step.opcode, {G_SDIV, G_SREM}) && (b == 0 || overflows)) ||
      (isOneOf(step.opcode, {G_UDIV, G_UREM}) && b == 0)) {
    fail("a division traps");
  }
  switch (step.opcode) {
    case G_ADD:
    case G_PTR_ADD: return a + b;
    case G_SUB: return a - b;
    case G_MUL: return a * b;
    case G_SDIV: return sa / sb;
    case G_UDIV: return a / b;
    case G_SREM: return sa % sb;
    case G_UREM: return a % b;
    case G_AND:
    case G_PTRMASK: return a & b;
    case G_OR: return a | b;
    case G_XOR: return a ^ b;
    case G_SHL: return a << b;
    case G_LSHR: return a >> b;
    case G_ASHR: return sa >> b;
    case G_SMIN: return std::min(sa, sb);
    case G_SMAX: return std::max(sa, sb);
    case G_UMIN: return std::min(a, b);
    case G_UMAX: return std::max(a, b);
    case G_ABS: return sa < 0 ? -a : a;
    case G_SCMP: return sa < sb ? -1 : int{sa > sb};
    case G_UCMP: return a < b ? -1 : int{a > b};
    case G_ICMP:
      return holdsFor(step.predicate,
                      isSigned(step.predicate) ? outcomeOf(sa, sb) : outcomeOf(a, b));
    case G_SELECT: return a != 0 ? b : c;
    case G_SEXT: return sa;
    case G_ZEXT:
    case G_TRUNC:
    case G_PTRTOINT:
    case G_INTTOPTR:
    case G_FREEZE:
    case COPY: return a;
    default: return evaluateBitByBit(step);
  }
}

/// The number of the bit that llvm.is.fpclass has for a float.
unsigned classOf(Bits bits, unsigned width) {
  const unsigned fraction = width == 16 ? 10 : width == 32 ? 23 : width == 64 ? 52 : 112;
  const Bits exponent = (bits & maskOf(width - 1)) >> fraction;
  const bool hasFraction = (bits & maskOf(fraction)) != 0;
  const bool isTop = exponent == maskOf(width - 1 - fraction);
  if (isTop && hasFraction) return bitAt(bits, fraction - 1) ? 1 : 0;
  const unsigned size = isTop ? 3 : exponent != 0 ? 2 : hasFraction ? 1 : 0;
  return bitAt(bits, width - 1) ? 5 - size : 6 + size;
}

Answer floatToInteger(const Step& step) {
  const Quad x = floatFrom(step.in[0], step.inputWidth);
  const bool isSigned = step.opcode == G_FPTOSI || step.opcode == G_FPTOSI_SAT;
  const Bits greatest = maskOf(step.width - (isSigned ? 1 : 0));
  const Quad end = step.width == 1 && isSigned ? 1 : 2 * static_cast<Quad>((greatest >> 1) + 1);
  if (x < end && (isSigned ? x >= -end : x > -1)) {
    return isSigned ? static_cast<SignedBits>(x) : static_cast<Bits>(x);
  }
  if (step.opcode == G_FPTOSI || step.opcode == G_FPTOUI) return {};
  return x > 0 ? greatest : x < 0 ? ~greatest : 0;
}

Answer evaluateFloat(const Step& step) {
  const unsigned n = step.inputWidth;
  const Bits a = step.in[0];
  const Bits b = step.in[1];
  if (step.opcode == G_SITOFP) return rounded(asSigned(a, n), step.width);
  if (step.opcode == G_UITOFP) return rounded(a, step.width);

  // A quad has more than twice the digits of a double, so rounding twice does no harm.
  const Quad x = floatFrom(a, n);
  const Quad y = floatFrom(b, n);
  const Bits sign = Bits{1} << (n - 1);
  const uint8_t order = outcomeOf(x, y);
  const auto extremum = [&](bool isMaximum, bool propagatesNan) {
    if (order == outcome::kUnordered) return (classOf(a, n) < 2) == propagatesNan ? a : b;
    if (order == outcome::kEqual) return isMaximum ? a & b : a | b;
    return (order == outcome::kGreater) == isMaximum ? a : b;
  };
  switch (step.opcode) {
    case G_FADD: return rounded(x + y, n);
    case G_FSUB: return rounded(x - y, n);
    case G_FMUL: return rounded(x * y, n);
    case G_FDIV: return rounded(x / y, n);
    case G_FNEG: return a ^ sign;
    case G_FABS: return a & ~sign;
    case G_FCOPYSIGN: return (a & ~sign) | (b & sign);
    case G_FMINNUM:
    case G_FMINIMUMNUM: return extremum(false, false);
    case G_FMAXNUM:
    case G_FMAXIMUMNUM: return extremum(true, false);
    case G_FMINIMUM: return extremum(false, true);
    case G_FMAXIMUM: return extremum(true, true);
    case G_FCMP: return holdsFor(step.predicate, order);
    case G_IS_FPCLASS: return bitAt(b, classOf(a, n));
    case G_FPEXT:
    case G_FPTRUNC: return rounded(x, step.width);
    case G_FPTOSI:
    case G_FPTOUI:
    case G_FPTOSI_SAT:
    case G_FPTOUI_SAT: return floatToInteger(step);
    default: fail("the interpreter does not know ", infoOf(step.opcode).name);
  }
}

/// G_VECREDUCE_X combines lanes with G_X, where FMIN is FMINNUM.
Opcode combinerOf(Opcode reduction) {
  const std::string_view full = infoOf(reduction).name;
  std::string name = concat("G", full.substr(full.rfind('_')));
  if (name == "G_FMIN" || name == "G_FMAX") name += "NUM";
  return static_cast<Opcode>(std::ranges::find(kGenericOpcodes, name, &OpcodeInfo::name) -
                             kGenericOpcodes.begin());
}

using BitString = std::vector<bool>;

void appendBits(BitString& string, const Lanes& lanes, Type type) {
  for (const Bits lane : lanes) {
    for (unsigned at = 0; at < type.elementBits(); ++at) string.push_back(bitAt(lane, at));
  }
}

Lanes lanesAt(const BitString& string, size_t first, Type type) {
  Lanes lanes(type.lanes());
  for (unsigned at = 0; at < type.bits(); ++at) {
    lanes[at / type.elementBits()] |= Bits{string[first + at]} << at % type.elementBits();
  }
  return lanes;
}

/// Under System V, arguments in registers do not depend on the order of the two kinds.
std::vector<Lanes> callHost(const std::string& name, const Signature& signature,
                            const std::vector<Lanes>& arguments) {
  void* routine = dlsym(RTLD_DEFAULT, name.c_str());
  if (routine == nullptr) fail("the host has no function ", name);
  std::vector<uint64_t> words;
  std::vector<Quad> floats;
  for (size_t at = 0; at < arguments.size(); ++at) {
    if (signature.parameters[at].isFloat) {
      floats.push_back(std::bit_cast<Quad>(arguments[at][0]));
    } else {
      words.push_back(static_cast<uint64_t>(arguments[at][0]));
    }
  }
  words.resize(4);
  floats.resize(3);
  const auto call = [&]<typename Returned>() {
    using Routine = Returned(uint64_t, uint64_t, uint64_t, uint64_t, Quad, Quad, Quad);
    return std::bit_cast<Bits>(reinterpret_cast<Routine*>(routine)(
        words[0], words[1], words[2], words[3], floats[0], floats[1], floats[2]));
  };
  const bool isFloat = !signature.results.empty() && signature.results[0].isFloat;
  const Bits result = isFloat ? call.operator()<Quad>() : call.operator()<Bits>();
  return {{result}, {result >> 64}};
}

}  // namespace

Quad floatFrom(Bits bits, unsigned width) {
  return withFloatType(width, [&](auto number) {
    std::memcpy(&number, &bits, sizeof number);
    return static_cast<Quad>(number);
  });
}

Bits bitsOfFloat(Quad number, unsigned width) { return rounded(number, width); }

class Interpreter::Frame {
 public:
  Frame(Interpreter& owner, const Function& function) : owner_(owner), function_(function) {
    values_.assign(function.values.size());
    for (const StackSlot& slot : function.slots) slots_.add(std::vector<Bits>(slot.size / 16 + 1));
  }

  std::vector<Lanes> run(const std::vector<Lanes>& arguments) {
    define(function_.insts[function_.blocks[Function::kEntry].insts[0]], arguments);
    for (BlockId block = Function::kEntry;;) {
      for (const InstId id : function_.blocks[block].insts) execute(function_.insts[id]);
      const Inst last = function_.terminatorOf(block);
      if (last.opcode == G_RETURN) return readAll(last.inputs());
      const size_t taken = last.opcode == G_BRCOND && read(last.use(0))[0] == 0 ? 1 : 0;
      const Edge edge = function_.blocks[block].successors[taken];
      enter(edge);
      block = edge.block;
    }
  }

 private:
  void enter(Edge edge) {
    const std::span<const InstId> phis = function_.phisOf(edge.block);
    std::vector<Lanes> inputs;
    for (const InstId id : phis) inputs.push_back(read(function_.insts[id].use(edge.peer)));
    for (size_t at = 0; at < phis.size(); ++at) define(function_.insts[phis[at]], {inputs[at]});
  }

  Bits junk() { return Bits{owner_.junk_()} << 64 | owner_.junk_(); }

  Bits unspecified() {
    owner_.metUnspecified = true;
    return junk();
  }

  Lanes read(Value value) {
    if (function_.values[value].isFloating) define(function_.defOf(value), floating(value));
    return values_[value];
  }

  std::vector<Lanes> readAll(std::span<const Operand> inputs) {
    std::vector<Lanes> all;
    for (const Operand input : inputs) {
      if (input.isValue()) all.push_back(read(input.value()));
    }
    return all;
  }

  void define(Inst inst, const std::vector<Lanes>& results) {
    for (size_t at = 0; at < inst.defCount; ++at) {
      Lanes& lanes = values_[inst.def(at)] = results[at];
      for (Bits& lane : lanes) lane &= maskOf(function_.typeOf(inst.def(at)).elementBits());
    }
  }

  std::vector<Lanes> floating(Value value) {
    const Inst def = function_.defOf(value);
    switch (def.opcode) {
      case G_IMPLICIT_DEF: return {Lanes(function_.typeOf(value).lanes(), junk())};
      case G_GLOBAL_VALUE: return {{def.input(0).symbol().index()}};
      case G_FRAME_INDEX:
        return {
            {reinterpret_cast<uintptr_t>(slots_[def.input(0).slot()].data()) + def.input(1).imm()}};
      case G_CONSTANT:
      case G_FCONSTANT:
        return {{Bits{function_.constantWord(value, 1)} << 64 | function_.constantWord(value, 0)}};
      default: return recut(def);
    }
  }

  std::vector<Lanes> recut(Inst inst) {
    BitString string;
    for (const Operand input : inst.inputs()) {
      appendBits(string, read(input.value()), function_.typeOf(input.value()));
    }
    const Type type = function_.typeOf(inst.def());
    std::vector<Lanes> results(inst.defCount);
    for (size_t at = 0; at < inst.defCount; ++at) {
      results[at] = lanesAt(string, at * type.bits(), type);
    }
    return results;
  }

  static uint8_t& byteAt(Bits address, std::set<uintptr_t>& log) {
    log.insert(static_cast<uintptr_t>(address));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the program's pointers are the host's.
    return *reinterpret_cast<uint8_t*>(static_cast<uintptr_t>(address));
  }

  Lanes load(Type type, Bits address) {
    BitString string;
    for (unsigned at = 0; at < type.bytes(); ++at) {
      appendBits(string, {byteAt(address + at, owner_.bytesRead)}, s8);
    }
    return lanesAt(string, 0, type);
  }

  void store(Type type, const Lanes& lanes, Bits address) {
    BitString string;
    appendBits(string, lanes, type);
    string.resize(8 * type.bytes());
    for (unsigned at = 0; at < type.bytes(); ++at) {
      byteAt(address + at, owner_.bytesWritten) = lanesAt(string, 8 * at, s8)[0];
    }
  }

  void bulk(Opcode opcode, Bits to, Bits source, size_t size) {
    Lanes bytes(size, source);
    for (size_t at = 0; at < size && opcode != G_MEMSET; ++at) bytes[at] = load(s8, source + at)[0];
    for (size_t at = 0; at < size; ++at) store(s8, {bytes[at]}, to + at);
  }

  std::vector<Lanes> call(Inst inst) {
    const SymbolId symbol(static_cast<size_t>(read(inst.use(1))[0]));
    const std::vector<Lanes> arguments = readAll(inst.inputs().subspan(2));
    if (owner_.callees.contains(symbol)) return owner_.run(*owner_.callees[symbol], arguments);
    const Module& module = function_.module();
    return callHost(std::string(module.symbol(symbol).name),
                    module.signature(inst.input(0).signature()), arguments);
  }

  LaneResult evaluate(const Step& step) {
    if (step.opcode == G_ANYEXT) return step.in[0] | junk() << step.inputWidth;
    const Answer answer =
        infoOf(step.opcode).has(kFloat) ? evaluateFloat(step) : evaluateInteger(step);
    return answer ? *answer : unspecified();
  }

  std::vector<Lanes> laneByLane(Inst inst, const std::vector<Lanes>& in) {
    const Type type = function_.typeOf(inst.def());
    const bool compares = infoOf(inst.opcode).shape == Shape::Compare;
    Step step = {inst.opcode, type.elementBits(),
                 function_.typeOf(inst.use(compares ? 1 : 0)).elementBits()};
    if (compares) step.predicate = inst.input(0).predicate();
    if (inst.opcode == G_IS_FPCLASS) step.in[1] = inst.input(1).imm();
    std::vector<Lanes> results(2);
    for (unsigned lane = 0; lane < type.lanes(); ++lane) {
      for (size_t at = 0; at < in.size(); ++at) step.in[at] = in[at][lane % in[at].size()];
      const LaneResult result = evaluate(step);
      results[0].push_back(result.value);
      results[1].push_back(result.flag);
    }
    return results;
  }

  Lanes acrossLanes(Inst inst, const std::vector<Lanes>& in) {
    Lanes lanes = in[0];
    if (inst.opcode == G_EXTRACT_VECTOR_ELT) {
      return {in[1][0] < lanes.size() ? lanes[in[1][0]] : unspecified()};
    }
    if (inst.opcode == G_INSERT_VECTOR_ELT) {
      if (in[2][0] >= lanes.size()) return Lanes(lanes.size(), unspecified());
      lanes[in[2][0]] = in[1][0];
      return lanes;
    }
    if (in.size() == 2) lanes.insert(lanes.end(), in[1].begin(), in[1].end());
    if (inst.opcode == G_SHUFFLE_VECTOR) {
      Lanes chosen;
      for (const Operand choice : inst.inputs().subspan(2)) chosen.push_back(lanes[choice.imm()]);
      return chosen;
    }
    const unsigned width = function_.typeOf(inst.def()).bits();
    for (size_t at = 1; at < lanes.size(); ++at) {
      const Step step = {combinerOf(inst.opcode), width, width, {lanes[0], lanes[at]}};
      lanes[0] = evaluate(step).value & maskOf(width);
    }
    return {lanes[0]};
  }

  /// The only intrinsics that it knows push a float or a double on the x87's stack, or pop one.
  void moveThroughX87(Inst inst, Bits address) {
    const std::string_view name = function_.machine().intrinsics[inst.input(0).intrinsic().index()];
    const Type type = name.ends_with("32") ? s32 : s64;
    std::vector<Lanes>& stack = owner_.x87_;
    if (name.starts_with("x87.push")) return stack.push_back(load(type, address));
    store(type, stack.back(), address);
    stack.pop_back();
  }

  void execute(Inst inst) {
    const OpcodeInfo& info = infoOf(inst.opcode);
    if (info.has(kTerminator) || isOneOf(inst.opcode, {G_PHI, G_PARAMETERS, G_BARRIER})) return;
    if (inst.opcode == G_BITCAST) return define(inst, recut(inst));
    const std::vector<Lanes> in = readAll(inst.inputs());
    switch (info.shape) {
      case Shape::Merge:
      case Shape::Unmerge: return define(inst, recut(inst));
      case Shape::Load: return define(inst, {load(function_.typeOf(inst.def()), in[0][0])});
      case Shape::Store: return store(function_.typeOf(inst.use(0)), in[0], in[1][0]);
      case Shape::BulkMemory: return bulk(inst.opcode, in[0][0], in[1][0], in[2][0]);
      case Shape::Call: return define(inst, call(inst));
      case Shape::Intrinsic: return moveThroughX87(inst, in.back()[0]);
      case Shape::ExtractElement:
      case Shape::InsertElement:
      case Shape::Shuffle:
      case Shape::Reduce:
      case Shape::OrderedReduce: return define(inst, {acrossLanes(inst, in)});
      default: return define(inst, laneByLane(inst, in));
    }
  }

  Interpreter& owner_;
  const Function& function_;
  Table<Value, Lanes> values_;
  Table<SlotId, std::vector<Bits>> slots_;
};

std::vector<Lanes> Interpreter::run(const Function& function, const std::vector<Lanes>& arguments) {
  return Frame(*this, function).run(arguments);
}

}  // namespace lathe::test

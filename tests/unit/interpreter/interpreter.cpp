#include "tests/unit/interpreter/interpreter.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>

#include "support/error.h"

namespace lathe::test {

using namespace mir;

namespace {

/// G_VECREDUCE_X and G_ATOMICRMW_X combine two numbers with G_X, or its like.
Opcode combinerOf(Opcode opcode) {
  const std::string_view full = infoOf(opcode).name;
  std::string name = concat("G", full.substr(full.rfind('_')));
  if (name == "G_FMIN" || name == "G_FMAX") name += "NUM";
  if (name == "G_MIN" || name == "G_MAX") name.insert(2, "S");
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
      const Edge edge = function_.blocks[block].successors[successorTaken(last)];
      enter(edge);
      block = edge.block;
    }
  }

 private:
  size_t successorTaken(Inst terminator) {
    if (terminator.opcode == G_BR) return 0;
    const auto choice = static_cast<size_t>(read(terminator.use(0))[0]);
    return terminator.opcode == G_BRJT ? terminator.input(1 + choice).imm() : 1 - choice;
  }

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
    if (function_.values[value].isRematerializable)
      define(function_.defOf(value), rematerializable(value));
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

  std::vector<Lanes> rematerializable(Value value) {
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
    const bool fills = opcode == G_MEMSET || opcode == G_MEMSET_INLINE;
    for (size_t at = 0; at < size && !fills; ++at) bytes[at] = load(s8, source + at)[0];
    for (size_t at = 0; at < size; ++at) store(s8, {bytes[at]}, to + at);
  }

  Bits update(Opcode opcode, unsigned bits, Bits old, Bits operand) {
    switch (opcode) {
      case G_ATOMICRMW_XCHG: return operand;
      case G_ATOMICRMW_NAND: return ~(old & operand) & maskOf(bits);
      case G_ATOMICRMW_UINC_WRAP: return old >= operand ? 0 : old + 1;
      case G_ATOMICRMW_UDEC_WRAP: return old == 0 || old > operand ? operand : old - 1;
      case G_ATOMICRMW_USUB_COND: return old >= operand ? old - operand : old;
      case G_ATOMICRMW_USUB_SAT: return old >= operand ? old - operand : 0;
      default: return evaluate({combinerOf(opcode), bits, bits, {old, operand}}).value;
    }
  }

  std::vector<Lanes> updateAtomically(Inst inst, const std::vector<Lanes>& in) {
    const Type type = function_.typeOf(inst.def());
    const Lanes old = load(type, in[0][0]);
    const bool compares = infoOf(inst.opcode).shape == Shape::CompareExchange;
    Lanes updated = in.back();
    if (compares && old != in[1]) updated = old;
    if (!compares) updated = {update(inst.opcode, type.bits(), old[0], in[1][0])};
    store(type, updated, in[0][0]);
    return {old, {old == in[1]}};
  }

  std::vector<Lanes> call(Inst inst) {
    const SymbolId symbol(static_cast<size_t>(read(inst.use(1))[0]));
    const std::vector<Lanes> arguments = readAll(inst.inputs().subspan(2));
    if (owner_.callees.contains(symbol)) return owner_.run(*owner_.callees[symbol], arguments);
    return callHost(std::string(function_.symbolOf(symbol).name),
                    function_.signatureOf(inst.input(0).signature()), arguments);
  }

  LaneResult evaluate(const Step& step) {
    if (step.opcode == G_ANYEXT) return step.in[0] | junk() << step.inputWidth;
    const Answer answer = test::evaluate(step);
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
      case Shape::AtomicUpdate:
      case Shape::CompareExchange: return define(inst, updateAtomically(inst, in));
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

#include "jit/llvm/import/calls.h"

#include <algorithm>
#include <set>

#include <llvm/IR/Function.h>

namespace lathe::jit::llvm_mir {
namespace {

using mir::p0;
using mir::Parameter;

constexpr unsigned kArmArgumentRegisters = 8;
constexpr Align kStackAlign(16);

/// What a callee preserves. Each of these has at least the registers of the C convention.
constexpr auto kMasks = std::to_array<std::string_view>(
    {"csr_64", "csr_64_mostregs", "csr_64_rt_mostregs", "csr_64_rt_allregs",
     "csr_64_rt_allregs_avx", "csr_aarch64_aapcs", "csr_aarch64_aapcs_thisreturn",
     "csr_aarch64_rt_mostregs", "csr_aarch64_rt_allregs"});

bool isCall(Text opcode) {
  return opcode == "BL" || opcode == "BLR" || opcode == "CALL64pcrel32" || opcode == "CALL64r";
}
bool isTailCall(Text opcode) { return opcode == "TCRETURNdi" || opcode.starts_with("TCRETURNri"); }
bool isReturn(Text opcode) { return opcode == "RET" || opcode == "RET_ReallyLR"; }
bool isCopy(const Instruction& inst) {
  return inst.opcode == "COPY" && inst.results.size() == 1 && inst.inputs.size() == 1;
}
bool readsRegister(const Instruction& inst) { return isCopy(inst) && inst.inputs[0].isPhysical(); }
bool carriesValue(Register reg) { return reg.role <= Role::Nest; }

/// A type for which Lathe's convention picks one register of the role, and passes the bits as they
/// are. It is `type` itself where that is one, since other types take conversions.
Type carrierOf(Role role, Type type) {
  if (role == Role::StructReturn || role == Role::Nest) return p0;
  const unsigned bits = type.bits();
  if (role == Role::General) return type == p0 || type == mir::s32 ? type : mir::s64;
  if (role == Role::X87) return bits == 32 || bits == 64 ? Type::scalar(bits) : Type::scalar(80);
  if (bits > 128) return Type::vector(4, mir::s64);
  if (bits == 128 && type.isVector() && type.elementBits() >= 8) return translate::integersOf(type);
  return Type::scalar(std::max(std::bit_ceil(bits), 16U));
}

/// Adds the register, and those before it in its role, which the convention hands out first.
void add(Crossing& crossing, Register reg, Type type) {
  if (!carriesValue(reg)) return;
  crossing[reg] = carrierOf(reg.role, type);
  while (reg.index-- > 0) crossing.try_emplace(reg, carrierOf(reg.role, mir::s64));
}

std::vector<Parameter> describe(const Crossing& crossing) {
  std::vector<Parameter> parameters;
  for (const auto& [reg, type] : crossing) {
    Parameter& parameter = parameters.emplace_back(Parameter{type});
    parameter.isFloat = (reg.role == Role::Vector || reg.role == Role::X87) && type.isScalar();
    if (reg.role == Role::StructReturn) parameter.role = Parameter::Role::StructReturn;
    if (reg.role == Role::Nest) parameter.role = Parameter::Role::Nest;
  }
  return parameters;
}

Parameter stackArea(uint32_t bytes, Align align = kStackAlign) {
  return {.type = p0, .role = Parameter::Role::ByValue, .align = align, .size = bytes};
}

/// A variadic function starts by storing each register that no named argument took.
bool savesUnnamed(const Instruction& copy, const Instruction& next) {
  return next.opcode == "G_STORE" && next.memory.contains(" into stack") &&
         numberAfter("%", next.input(0)) == numberAfter("%", copy.result());
}

void checkMask(const Instruction& call) {
  const Text mask = call.input(isTailCall(call.opcode) ? 2 : 1);
  if (std::ranges::count(kMasks, std::string_view(mask)) == 0) {
    fail("the calling convention that preserves '", mask.str(), "' is not supported");
  }
}

}  // namespace

Calls::Calls(Scope& scope, Arch arch, std::span<const Block> blocks) : scope_(scope), arch_(arch) {
  const bool isVariadic = scope.source.isVarArg();
  if (isVariadic && !isArm(arch)) fail("a variadic function is supported only on AArch64");
  findParameters(blocks.front());
  for (const Block& block : blocks) findResults(block);
  // In a variadic function, the last object marks where the extra arguments start.
  for (const auto& [id, object] : scope.document.fixedStack) {
    incomingBytes_ = std::max(incomingBytes_, object.offset + (isVariadic ? 0 : object.size));
  }
  if (incomingBytes_ > INT32_MAX) fail("the arguments on the stack are larger than 2 GiB");
  signature_ = {describe(parameters_), describe(results_)};
  if (incomingBytes_ != 0) signature_.parameters.push_back(stackArea(incomingBytes_));
  if (isVariadic) signature_.fixedCount = signature_.parameters.size();
}

void Calls::note(Crossing& crossing, const Instruction& copy, Direction direction) const {
  const bool reads = readsRegister(copy);
  const SizedRegister reg = registerNamed(arch_, direction, reads ? copy.input(0) : copy.result());
  const Type written = Scope::writtenType(reads ? copy.result() : copy.input(0));
  Type type = written ? written : Type::scalar(reg.bits);
  const auto known = crossing.find(reg.whole);
  if (known != crossing.end() && known->second.bits() > type.bits()) type = known->second;
  add(crossing, reg.whole, type);
}

void Calls::findParameters(const Block& entry) {
  const bool isVariadic = scope_.source.isVarArg();
  std::map<Role, unsigned> named = {{Role::General, kArmArgumentRegisters},
                                    {Role::Vector, kArmArgumentRegisters}};
  const std::vector<Instruction>& insts = entry.instructions;
  for (size_t at = 0; at < insts.size() && !insts[at].opcode.starts_with("ADJCALLSTACK"); ++at) {
    if (!readsRegister(insts[at])) continue;
    atPosition(insts[at].position, [&] {
      note(parameters_, insts[at], Direction::Argument);
      if (!isVariadic || at + 1 == insts.size() || !savesUnnamed(insts[at], insts[at + 1])) return;
      const Register reg = registerOf(insts[at].input(0), Direction::Argument);
      named[reg.role] = std::min(named[reg.role], reg.index);
    });
  }
  if (!isVariadic) return;
  // Lathe's G_VASTART saves all after the named ones itself, so there must be just so many.
  for (const auto& [role, count] : named) {
    parameters_.erase(parameters_.lower_bound({role, count}),
                      parameters_.upper_bound({role, kArmArgumentRegisters}));
    if (count != 0 && !parameters_.contains({role, count - 1})) {
      add(parameters_, {role, count - 1}, mir::s64);
    }
  }
}

void Calls::findResults(const Block& block) {
  const std::vector<Instruction>& insts = block.instructions;
  if (insts.empty() || !isReturn(insts.back().opcode)) return;
  std::set<Text> returned;
  for (const Operand& operand : insts.back().inputs) returned.insert(operand.text);
  for (auto inst = insts.rbegin(); inst != insts.rend() && !isCall(inst->opcode); ++inst) {
    if (!isCopy(*inst) || !inst->results[0].isPhysical() || !returned.contains(inst->result()))
      continue;
    atPosition(inst->position, [&] { note(results_, *inst, Direction::Result); });
  }
}

void Calls::enterFunction() {
  size_t next = 0;
  for (const auto& [reg, type] : parameters_) arrived_[reg] = scope_.builder.parameter(next++);
  if (incomingBytes_ != 0) scope_.incomingArea = scope_.builder.parameter(next);
}

void Calls::leaveBlock() {
  arrived_.clear();
  arrival_ = Direction::Result;
  written_.clear();
  outgoingBytes_ = 0;
}

bool Calls::import(std::span<const Instruction> rest) {
  const Instruction& inst = rest.front();
  if (inst.opcode == "COPY") {
    importCopy(inst);
  } else if (inst.opcode == "MOV8ri" && inst.result() == "$al") {
    written_[inst.result()] = scope_.builder.constant(mir::s8, inst.immediate(0));
  } else if (inst.opcode == "ADJCALLSTACKDOWN" || inst.opcode == "ADJCALLSTACKDOWN64") {
    openCall(inst);
  } else if (isCall(inst.opcode)) {
    importCall(rest);
  } else if (inst.opcode == "ADJCALLSTACKUP" || inst.opcode == "ADJCALLSTACKUP64") {
    if (inst.immediate(1) != 0) fail("a callee that pops its arguments is not supported");
  } else {
    return false;
  }
  return true;
}

void Calls::importCopy(const Instruction& inst) {
  inst.expectCounts(1, 1);
  const Value value = inst.inputs[0].isPhysical() ? read(inst.input(0)) : scope_.use(inst.input(0));
  if (inst.results[0].isPhysical()) {
    written_[inst.result()] = value;
    return;
  }
  const Type type = Scope::writtenType(inst.result());
  if (!type) return scope_.define(inst.result(), value);
  scope_.define(inst.result(), scope_.builder.isUndefined(value) ? scope_.builder.undefined(type)
                                                                 : scope_.fit(type, value));
}

Value Calls::read(Text name) {
  if (const auto own = written_.find(name); own != written_.end()) return own->second;
  const Register reg = registerOf(name, arrival_);
  if (reg.role == Role::StackPointer && outgoingBytes_ != 0) {
    return scope_.function().addressOf(outgoingArea_);
  }
  if (const auto found = arrived_.find(reg); found != arrived_.end()) return found->second;
  const bool isUnnamed =
      arrival_ == Direction::Argument && signature_.isVariadic() && carriesValue(reg);
  if (!isUnnamed) fail("'", name.str(), "' holds no argument or result here");
  return scope_.builder.undefined(mir::s64);
}

void Calls::openCall(const Instruction& inst) {
  if (inst.immediate(0) < 0) failExpecting("a size", inst.input(0));
  outgoingBytes_ = inst.immediate(0);
  if (outgoingBytes_ == 0) return;
  auto& slots = scope_.function().slots;
  if (!outgoingArea_) outgoingArea_ = slots.add({0, kStackAlign});
  slots[outgoingArea_].size = std::max<uint64_t>(slots[outgoingArea_].size, outgoingBytes_);
}

std::map<Register, Value> Calls::outgoing(const Instruction& inst, Direction direction) const {
  std::map<Register, Value> values;
  for (const Operand& operand : inst.inputs) {
    if (operand.isDef || !operand.isPhysical()) continue;
    const Register reg = registerOf(operand.text, direction);
    if (reg.role >= Role::StackPointer) continue;
    const auto found = written_.find(operand.text);
    if (found == written_.end()) fail("nothing was copied to '", operand.text.str(), "'");
    values[reg] = found->second;
  }
  return values;
}

std::vector<Value> Calls::arrange(const Crossing& crossing,
                                  const std::map<Register, Value>& values) {
  std::vector<Value> arranged;
  for (const auto& [reg, type] : crossing) {
    const auto found = values.find(reg);
    arranged.push_back(found == values.end() ? scope_.builder.undefined(type)
                                             : scope_.fit(type, found->second));
  }
  return arranged;
}

Crossing Calls::resultsOf(std::span<const Instruction> rest) const {
  Crossing results;
  for (const Instruction& inst : rest.subspan(1)) {
    if (isCall(inst.opcode) || inst.opcode.starts_with("ADJCALLSTACKDOWN")) break;
    if (!readsRegister(inst)) continue;
    atPosition(inst.position, [&] { note(results, inst, Direction::Result); });
  }
  // What comes back on the x87's stack must be taken off it, though nothing reads it.
  for (const Operand& operand : rest.front().inputs) {
    if (!operand.isDef || !operand.isPhysical()) continue;
    const SizedRegister reg = registerNamed(arch_, Direction::Result, operand.text);
    if (!results.contains(reg.whole)) add(results, reg.whole, Type::scalar(reg.bits));
  }
  if (!results.empty() && results.rbegin()->first.role > Role::X87) {
    fail("a result is read from a register that holds none");
  }
  return results;
}

Value Calls::calleeOf(const Instruction& call) {
  checkMask(call);
  Text callee = call.input(0);
  if (callee.starts_with("%")) return scope_.fit(p0, scope_.use(callee));
  const Value address = scope_.addressOf(callee);
  const auto* known = callee.starts_with("@")
                          ? llvm::dyn_cast<llvm::Function>(&scope_.names.global(takeWord(callee)))
                          : nullptr;
  if (known) {
    const auto summary = scope_.context.signatures.summaryOf(*known);
    scope_.function().attributes.callsReturnsTwice |= summary.returnsTwice;
    scope_.function().blocks[scope_.builder.block()].isCold |= summary.isCold;
  }
  return address;
}

void Calls::importCall(std::span<const Instruction> rest) {
  mir::Function& function = scope_.function();
  const Value callee = calleeOf(rest.front());
  const std::map<Register, Value> passed = outgoing(rest.front(), Direction::Argument);
  Crossing parameters;
  for (const auto& [reg, value] : passed) add(parameters, reg, function.typeOf(value));
  const Crossing results = resultsOf(rest);
  mir::Signature signature = {describe(parameters), describe(results)};
  std::vector<Value> arguments = arrange(parameters, passed);
  if (outgoingBytes_ != 0) {
    // Once the vector registers are used up, a 256-bit vector may be on the stack.
    const bool mayHoldWide =
        function.attributes.features.contains(Feature::Avx) && passed.contains({Role::Vector, 7});
    signature.parameters.push_back(
        stackArea(outgoingBytes_, mayHoldWide ? Align(32) : kStackAlign));
    arguments.push_back(function.addressOf(outgoingArea_));
  }
  if (passed.contains({Role::VectorCount})) signature.fixedCount = signature.parameters.size();

  std::vector<Value> returned(results.size());
  scope_.builder.call(scope_.context.module().addSignature(signature), callee, arguments, returned);
  leaveBlock();
  for (size_t next = 0; const auto& [reg, type] : results) arrived_[reg] = returned[next++];
}

// Its stack arguments have been stored over this function's own, and so that area is passed on.
void Calls::importTailCall(const Instruction& inst) {
  if (inst.immediate(1) != 0) fail("a tail call that moves the stack pointer is not supported");
  mir::Function& function = scope_.function();
  const Value callee = calleeOf(inst);
  const std::map<Register, Value> passed = outgoing(inst, Direction::Argument);
  const bool forwards = scope_.document.forwardsArguments;
  Crossing parameters = parameters_;
  for (const auto& [reg, value] : passed) {
    if (!forwards) add(parameters, reg, function.typeOf(value));
  }
  mir::Signature signature = {describe(parameters), signature_.results};
  std::vector<Value> arguments = arrange(parameters, passed);
  if (incomingBytes_ != 0) {
    signature.parameters.push_back(stackArea(incomingBytes_));
    arguments.push_back(scope_.incomingArea);
  }
  if (forwards) signature.fixedCount = signature_.fixedCount;

  // It must be a jump, since what the callee returns is not known if this function has no return.
  const bool hasExtraArguments = signature_.isVariadic() && !forwards;
  std::vector<Value> returned(results_.size());
  scope_.builder.call(scope_.context.module().addSignature(signature), callee, arguments, returned,
                      hasExtraArguments ? mir::CallKind::Tail : mir::CallKind::MustTail);
  scope_.builder.returnValues(returned);
}

bool Calls::importExit(const Instruction& inst) {
  if (isTailCall(inst.opcode)) {
    importTailCall(inst);
    return true;
  }
  if (!isReturn(inst.opcode)) return false;
  if (inst.opcode == "RET" && inst.immediate(0) != 0) {
    fail("a function that pops its arguments is not supported");
  }
  scope_.builder.returnValues(arrange(results_, outgoing(inst, Direction::Result)));
  return true;
}

}  // namespace lathe::jit::llvm_mir

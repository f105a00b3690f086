// A function's blocks, instructions, values and stack slots, in flat tables that `reset` empties
// without freeing. It keeps use counts, not use lists. docs/mir.md states the invariants.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "mir/instruction.h"
#include "mir/module.h"
#include "mir/stage.h"
#include "support/arena.h"

namespace lathe::mir {

using LoopId = Index<struct LoopTag>;

struct ValueInfo {
  Type type;
  InstId def;
  /// Until selection, never less than the number of inputs that name this value.
  uint32_t uses = 0;
  /// The opcode of `def`, kept here because matchers mostly ask for nothing else.
  Opcode opcode = G_IMPLICIT_DEF;
  /// None before `regbank`. A rematerializable generic value never has one: it is made where it is
  /// needed.
  Bank bank = Bank::None;
  /// Its definition is in no block: a leaf, or what is put together from rematerializable values
  /// alone. MIR text calls it `floating`.
  bool isRematerializable = false;
};
static_assert(sizeof(ValueInfo) == 16);

/// One end of an edge. No two edges join the same blocks in the same direction.
struct Edge {
  BlockId block;
  /// This edge's place in the list of the block at the other end.
  uint32_t peer = 0;
  /// Of leaving the source by this edge; kept on successor edges only. 0 until it is known.
  float probability = 0;
};

struct Block {
  List<Edge> predecessors;
  List<Edge> successors;
  /// Phis first and one terminator last.
  List<InstId> insts;
  /// How often it runs for each call of the function. Finite and above zero.
  float frequency = 1;
  /// The innermost loop around it.
  LoopId loop;
  /// The symbol for its address, if that is taken.
  SymbolId label;
  /// It calls a function that is marked cold.
  bool isCold = false;
  /// A hash of how many instructions and predecessors it had when it was last simplified; else 0.
  /// If that is still right, it is most likely as it was.
  uint16_t simplifiedShape = 0;
};

/// A loop is a run of blocks that starts with its header. An irreducible one has other entries too.
struct Loop {
  BlockId header;
  BlockId last;
  /// Parents come before their children in the function's table.
  LoopId parent;
  bool isInnermost = true;

  bool contains(BlockId block) const { return header <= block && block <= last; }
};

/// How likely a local is to be overrun. In a function with a canary, later ones lie higher.
enum class Exposure : uint8_t { None, AddressTaken, SmallArray, LargeArray, Canary };

struct StackSlot {
  enum class Kind : uint8_t {
    Local,
    Spill,
    /// Arguments in the caller's frame, `offset` bytes above the first.
    Incoming,
    /// Where calls put their stack arguments. Selected code has one exactly if it makes calls.
    Outgoing,
  };

  uint64_t size = 0;
  Align align;
  Kind kind = Kind::Local;
  uint32_t offset = 0;
  Exposure exposure = Exposure::None;
};

/// When a function gets a canary. Each level includes those before it.
enum class StackProtector : uint8_t {
  None,
  /// If it has a slot that is marked as an array, or allocates on the stack at run time.
  Arrays,
  /// If the address of any local gets out of sight.
  Strong,
  Always,
};

/// When an AArch64 function signs its return address.
enum class ReturnSigning : uint8_t { Never, IfSaved, Always };

/// What a function's author wishes for the calls of it.
enum class Inlining : uint8_t { Default, Hinted, Always, Never };

struct FunctionAttributes {
  /// Adds the features of the machine that the code is for, unless the function has fixed its own.
  void allow(Features machine) {
    if (!hasFixedFeatures) features |= machine;
  }
  /// `longjmp` comes back by an indirect jump, to just after a call.
  bool marksReturnSites() const { return marksBranchTargets && callsReturnsTwice; }

  Features features;
  bool hasFixedFeatures = false;
  /// False for -O0.
  bool optimize = true;
  /// Another optimiser has been through it, so little is left for Lathe's.
  bool isOptimized = false;
  bool prefersSize = false;
  /// It sets the rounding mode or tests the exception flags, so its floats stay as they are
  /// written.
  bool hasStrictFloats = false;
  Inlining inlining = Inlining::Default;
  /// Asked for, or needed because the stack pointer moves.
  bool keepsFramePointer = false;
  /// It calls setjmp or the like, so a stack slot may be read again after its last use.
  bool callsReturnsTwice = false;
  /// It has stack maps or patch points. The selector finds that out.
  bool isPatchable = false;
  /// Nothing may be kept below the stack pointer.
  bool noRedZone = false;
  /// It writes a trampoline, which may lie on the stack.
  bool needsExecutableStack = false;
  /// If above 1, callers may leave the stack less aligned than this, or than the ABI asks.
  Align stackAlign;

  // A GPU's entry points.
  /// The most work-items that a kernel is launched with in one group.
  uint16_t largestGroup = kLargestWorkGroup;
  /// The only shape of group that it may be launched with, unless this is zero.
  std::array<uint16_t, 3> requiredGroup{};
  /// The upper half of the address of PAL's table, if that is not the program counter's.
  std::optional<uint32_t> palTableHigh;

  // Protections.
  StackProtector stackProtector = StackProtector::None;
  /// Wherever an indirect call or jump may land, there is an `endbr64` or a `bti`.
  bool marksBranchTargets = false;
  /// But not at its start, since no call through a pointer is meant to reach it.
  bool hasUnmarkedEntry = false;
  ReturnSigning returnSigning = ReturnSigning::Never;
  bool signsWithBKey = false;
  bool noJumpTables = false;

  // What the code must leave alone.
  /// Float registers hold only floats and vectors: no copy or bit count goes through them.
  bool noImplicitFloat = false;
  bool noFloatRegisters = false;
  bool noX87 = false;
  RegSet reservedRegisters;
};

class Dominators;
class FunctionDebugInfo;
struct InlineAsm;

/// A stage cannot add to the module, so the symbols and signatures that it needs are the function's
/// own. Their indices count from here.
inline constexpr uint32_t kFirstLocalIndex = uint32_t{1} << 31;

constexpr bool isLocal(auto id) { return id.index() >= kFirstLocalIndex; }

class Function {
 public:
  static constexpr BlockId kEntry{0};

  /// Starts an empty function, without even an entry block, in the memory of the last one.
  void reset(const Module& owner, SymbolId name, SignatureId type);

  /// Becomes a copy of a generic function, without what was erased from its tables. `numbers` is
  /// scratch.
  void copyFrom(const Function& source, Table<Value, Value>& numbers);

  const Module& module() const { return *module_; }
  const Machine& machine() const { return module_->machine(); }
  Arena& arena() { return arena_; }

  // What operands refer to, in the module or here.

  const Symbol& symbolOf(SymbolId id) const {
    return isLocal(id) ? librarySymbols_[id.index() - kFirstLocalIndex] : module_->symbol(id);
  }
  /// The reference stays good when more are added.
  const Signature& signatureOf(SignatureId id) const {
    return isLocal(id) ? signatures_[SignatureId(id.index() - kFirstLocalIndex)]
                       : module_->signature(id);
  }
  const Signature& ownSignature() const { return signatureOf(signature); }
  const InlineAsm& inlineAsm(AsmId id) const { return *inlineAsms_[id]; }
  bool hasSymbol(SymbolId id) const;
  bool hasSignature(SignatureId id) const;
  /// Shares a piece of another function's inline asm.
  AsmId adoptInlineAsm(const Function& owner, AsmId id) {
    return inlineAsms_.add(owner.inlineAsms_[id]);
  }
  bool hasInlineAsm(AsmId id = AsmId(0)) const { return inlineAsms_.contains(id); }

  /// A part of the C library or the compiler's runtime. It stands for the module's symbol of that
  /// name, whether or not there is one yet.
  SymbolId librarySymbol(std::string_view name, SymbolKind kind = SymbolKind::Function);
  std::span<const Symbol> librarySymbols() const { return librarySymbols_; }
  SignatureId addSignature(const Signature& type) {
    return SignatureId(kFirstLocalIndex + signatures_.add(type).index());
  }
  AsmId addInlineAsm(const InlineAsm& assembly);

  // Values.

  /// A value that an instruction has yet to define.
  Value addValue(Type type, Bank bank = Bank::None) {
    return values.add({.type = type, .bank = bank});
  }
  Type typeOf(Value value) const { return values[value].type; }
  Inst defOf(Value value) const { return insts[values[value].def]; }

  // Rematerializable values. Asking twice for the same one usually gives the same value.

  /// `bits` is cut to the type's width, or sign-extended to it.
  Value constant(Type type, int64_t bits, Opcode opcode = G_CONSTANT);
  /// `words` start with the lowest, and are cut or zero-extended to the type's width.
  Value constant(Type type, std::span<const uint64_t> words, Opcode opcode = G_CONSTANT);
  Value undefined(Type type);
  Value addressOf(SymbolId target, int32_t offset = 0, Type type = p0);
  Value addressOf(SlotId slot, int32_t offset, Type type);
  Value addressOf(SlotId slot, int32_t offset = 0) {
    return addressOf(slot, offset, machine().stackPointer);
  }
  /// Any other rematerializable value.
  Value addRematerializable(Opcode opcode, Type type, std::span<const Operand> inputs,
                            unsigned variant = 0);

  bool isConstant(Value value) const {
    return values[value].opcode <= G_FCONSTANT && values[value].def;
  }
  /// The bits of a constant as a signed number, if they fit. So an s1 that is set gives -1.
  std::optional<int64_t> constantOf(Value value) const {
    if (!isConstant(value)) return std::nullopt;
    const Operand number = defOf(value).input(0);
    if (number.is(OperandKind::Imm)) return number.imm();
    if (literals[number.literal()].size() > 1) return std::nullopt;
    return static_cast<int64_t>(literals[number.literal()][0]);
  }
  /// Bits 64 * `index` and up of a constant of any width, sign-extended past its top.
  uint64_t constantWord(Value value, size_t index) const;

  /// An Imm if the number fits one, else a Literal.
  Operand number(int64_t bits);
  LiteralId addLiteral(std::span<const uint64_t> words) { return literals.add(arena_.copy(words)); }

  // Instructions.

  /// An instruction in no block, with operands for the caller to fill. Nothing is recorded of them.
  InstId allocateInst(Opcode opcode, size_t defCount, size_t operandCount, unsigned variant = 0) {
    if (defCount > Inst::kMaxDefs || operandCount > Inst::kMaxOperands) [[unlikely]] {
      refuseOperandCount();
    }
    return insts.add({opcode, static_cast<uint16_t>(defCount), static_cast<uint32_t>(operandCount),
                      variant, arena_.allocate<Operand>(operandCount)});
  }
  /// Makes a filled instruction the definition of its results, and counts its uses.
  void link(InstId id) {
    const Inst inst = insts[id];
    for (const Operand def : inst.defs()) {
      if (!def.isValue()) continue;
      values[def.value()].def = id;
      values[def.value()].opcode = inst.opcode;
    }
    for (const Operand input : inst.inputs()) {
      if (input.isValue()) ++values[input.value()].uses;
    }
  }
  /// A linked instruction in no block. The first `defCount` operands are its results.
  InstId addInst(Opcode opcode, size_t defCount, std::span<const Operand> operands,
                 unsigned variant = 0) {
    const InstId id = allocateInst(opcode, defCount, operands.size(), variant);
    std::uninitialized_copy(operands.begin(), operands.end(), insts[id].first);
    link(id);
    return id;
  }

  // Blocks.

  BlockId addBlock() {
    noteChangedEdges();
    return blocks.add({});
  }
  void append(BlockId block, InstId inst) { blocks[block].insts.append(arena_, inst); }
  Inst terminatorOf(BlockId block) const { return insts[blocks[block].insts.back()]; }
  /// The phis that start a block.
  std::span<const InstId> phisOf(BlockId block) const;

  /// The caller sees to it that there is no such edge yet, and to the phis of `to`.
  void addEdge(BlockId from, BlockId to, float probability = 0);
  /// Differs whenever blocks or edges have changed.
  uint32_t graphVersion() const { return graphVersion_; }
  void noteChangedEdges() { ++graphVersion_; }
  /// Computed when first asked for, and shared until the graph changes. Every block must be
  /// reachable.
  const Dominators& dominators() const;

  /// A type's place among `caughtTypes`, counted from 1. It is added if it is new.
  int32_t selectorFor(SymbolId type);

  SymbolId symbol;
  SignatureId signature;
  FunctionAttributes attributes;
  Stage stage = Stage::Translate;
  /// Only within `optimize`: the graph has changed since its probabilities and frequencies were
  /// estimated.
  bool hasRoughEstimates = false;

  Table<Value, ValueInfo> values;
  Table<InstId, Inst> insts;
  /// Once built: all reachable, each after its dominators, and those of a loop side by side.
  Table<BlockId, Block> blocks;
  Table<LoopId, Loop> loops;
  Table<SlotId, StackSlot> slots;
  /// Lowest word first. A constant's literal is signed, and has no more words than it needs.
  Table<LiteralId, std::span<const uint64_t>> literals;
  /// Labels of blocks that turned out to be unreachable. They still need an address.
  std::vector<SymbolId> deadLabels;
  /// The callee-saved registers that allocated code writes.
  RegSet savedRegisters;
  /// Null if there is none.
  std::shared_ptr<FunctionDebugInfo> debug;
  /// What the unwinder asks whether a landing pad wants an exception.
  SymbolId personality;
  /// The types that clauses name. None stands for any exception.
  std::vector<SymbolId> caughtTypes;
  /// On a GPU, those that its own instructions read. Known once it is being selected.
  GpuInputs gpuInputsRead;
  /// For the verifier: the values whose registers selection took to be zero above their type.
  std::vector<Value> assumedZeroExtended;

 private:
  static constexpr unsigned kRecentLeavesLog2 = 9;

  [[noreturn]] static void refuseOperandCount();
  Value leaf(Opcode opcode, Type type, uint64_t key, std::initializer_list<Operand> inputs);
  Value& recentLeaf(Type type, uint64_t key);

  const Module* module_ = nullptr;
  uint32_t graphVersion_ = 0;
  mutable uint32_t dominatorsVersion_ = 0;
  mutable std::shared_ptr<Dominators> dominators_;
  Arena arena_;
  std::vector<Symbol> librarySymbols_;
  SignatureTable signatures_;
  Table<AsmId, std::shared_ptr<const InlineAsm>> inlineAsms_;
  /// A cache that needs no clearing: an entry counts only if its value's definition matches.
  /// It is allocated when first used, since a copy that is kept for inlining never uses it.
  std::unique_ptr<std::array<Value, size_t{1} << kRecentLeavesLog2>> recentLeaves_;
};

}  // namespace lathe::mir

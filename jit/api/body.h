// A function body that a client is building. It checks every step before MIR's builder, which
// trusts its caller, sees it. So a mistake is reported in the client's terms, at its place, and
// what passes is valid MIR with no need of the verifier.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <lathe/runtime_c.h>

#include "jit/api/types.h"
#include "mir/analysis/dominators.h"
#include "mir/build/function_builder.h"

namespace lathe::api {

class Module;

/// The `owner` of a handle that belongs to nothing. All others are larger.
enum Owner : uint8_t { kNoOwner, kIntLiteral, kUnsignedLiteral, kFloatLiteral };

/// Serves one function after another, in the same memory.
class Body {
 public:
  /// `identity` is the owner of the handles that it will give out.
  void begin(Module& module, SymbolId symbol, const Prototype& prototype, uint64_t identity);
  /// Leaves valid SSA form. Nothing can be added afterwards.
  mir::Function& finish();

  Module& module() const { return *module_; }
  SymbolId symbol() const { return function_.symbol; }
  /// A measure of the memory that it holds.
  size_t itemCount() const {
    return function_.insts.size() + values_.size() + variables_.size() + blocks_.size() +
           crossings_.size();
  }
  /// The latest step, as in "in function 'f', block 'loop', instruction 3 (add)".
  std::string place() const { return describe(step_); }

  void setInlining(LatheInlining inlining);
  void setFastMath(LatheFastMath flags);

  LatheValue parameter(size_t index);
  LatheValue constant(LatheType type, LatheValue literal);
  LatheValue addressOf(LatheSymbol symbol);
  LatheValue stackSlot(size_t size, size_t alignment);
  Type typeOf(LatheValue value) const { return owns(value) ? values_[value.id].type : kVoid; }

  LatheVariable addVariable(LatheType type);
  LatheValue get(LatheVariable variable);
  void set(LatheVariable variable, LatheValue value);

  // In operations.cpp.
  LatheValue binary(LatheOp op, LatheValue lhs, LatheValue rhs);
  LatheValue unary(LatheOp op, LatheValue input);
  LatheFlagged checked(LatheOp op, LatheValue lhs, LatheValue rhs);
  LatheValue select(LatheValue condition, LatheValue ifTrue, LatheValue ifFalse);
  LatheValue convert(LatheType type, LatheValue input);
  LatheValue bitcast(LatheType type, LatheValue input);

  // In vectors.cpp.
  LatheValue splat(LatheType vector, LatheValue element);
  LatheValue extractLane(LatheValue vector, LatheValue lane);
  LatheValue insertLane(LatheValue vector, LatheValue lane, LatheValue element);
  LatheValue shuffle(LatheValue first, LatheValue second, const uint32_t* lanes, size_t count);
  LatheValue reduce(LatheOp op, LatheValue vector);

  // In memory.cpp.
  LatheValue load(LatheType type, LatheValue address, int64_t offset);
  void store(LatheValue value, LatheValue address, int64_t offset);
  void prefetch(LatheValue address);
  /// G_MEMCPY, G_MEMMOVE or G_MEMSET.
  void bulkMemory(mir::Opcode opcode, LatheValue to, LatheValue source, LatheValue size);
  LatheValue atomicLoad(LatheType type, LatheValue address, LatheOrdering ordering);
  void atomicStore(LatheValue value, LatheValue address, LatheOrdering ordering);
  /// With no operator, it is an exchange.
  LatheValue atomicUpdate(std::optional<LatheOp> op, LatheValue address, LatheValue value,
                          LatheOrdering ordering);
  LatheFlagged compareExchange(LatheValue address, LatheValue expected, LatheValue desired,
                               LatheOrdering ordering);
  void fence(LatheOrdering ordering);

  // In control.cpp.
  LatheBlock addBlock(const char* name);
  void setBlock(LatheBlock block);
  LatheBlock currentBlock() const { return {identity_, builder_.block().index()}; }
  bool hasEnded() const { return blocks_[builder_.block()].hasEnded; }
  LatheValue call(LatheSymbol callee, const LatheValue* arguments, size_t count);
  LatheValue callPointer(const LatheSignature* signature, LatheValue callee,
                         const LatheValue* arguments, size_t count);
  LatheValue result(LatheValue call, size_t index);
  void tailCall(LatheSymbol callee, const LatheValue* arguments, size_t count);
  void tailCallPointer(const LatheSignature* signature, LatheValue callee,
                       const LatheValue* arguments, size_t count);
  void jump(LatheBlock target);
  void branch(LatheValue condition, LatheBlock ifTrue, LatheBlock ifFalse, double probability);
  void switchOn(LatheValue value, const LatheCase* cases, size_t count, LatheBlock otherwise);
  void returnValue(LatheValue value);
  void returnValues(const LatheValue* values, size_t count);
  void returnVoid();
  void trap();

  // In markers.cpp.
  void stackMap(uint64_t id, size_t size, const LatheValue* values, size_t count);
  LatheValue patchPoint(const LathePatchPoint* point, const LatheValue* arguments,
                        size_t argumentCount, const LatheValue* values, size_t valueCount);
  void inlineCode(const LatheInlineCode* code, const LatheValue* inputs, size_t count,
                  LatheValue* results);
  void markLifetime(LatheValue stackSlot, bool starts);
  void setLocation(const char* file, uint32_t line, uint32_t column);
  void nameValue(const char* name, LatheValue value);

 private:
  /// What does not apply is none, zero or empty.
  struct Step {
    mir::BlockId block;
    /// Counted from 1 within the block.
    uint32_t instruction = 0;
    std::string_view name;
  };

  struct ValueInfo {
    mir::Value value;
    Type type;
    /// None for a value that can be used anywhere.
    mir::BlockId block;
  };

  struct BlockInfo {
    std::string name;
    /// Among the client's blocks, from 1. The blocks that lower a switch have 0.
    uint32_t number = 0;
    uint32_t instructionCount = 0;
    bool isTarget = false;
    bool hasEnded = false;
  };

  /// A use of a value that was made in another block.
  struct Crossing {
    mir::BlockId from;
    Step use;
  };

  /// Whether a literal must be a number of its type, or need only have no more bits than that.
  enum class Fit : uint8_t { Number, Bits };

  void startStep(std::string_view name);
  void startInstruction(std::string_view name);
  void startTerminator(std::string_view name);
  std::string describe(mir::BlockId block) const;
  std::string describe(const Step& step) const;

  bool owns(LatheValue value) const {
    return value.owner == identity_ && value.id < values_.size();
  }
  static bool isLiteral(LatheValue value) {
    return value.owner >= kIntLiteral && value.owner <= kFloatLiteral;
  }
  /// Fails for a bad handle. A literal has the widest type of its kind.
  Type ownTypeOf(LatheValue value, std::string_view role) const;
  /// The type of two operands that must agree, either of which may be a literal.
  Type commonTypeOf(LatheValue lhs, LatheValue rhs) const;
  /// `role` names the operand in messages.
  mir::Value use(LatheValue value, Type type, std::string_view role, Fit fit = Fit::Number);
  mir::Value materialize(LatheValue literal, Type type, std::string_view role, Fit fit);
  LatheValue define(mir::Value value, Type type);
  LatheValue defineEverywhere(mir::Value value, Type type);
  Type typeOf(LatheVariable variable) const;
  mir::BlockId blockOf(LatheBlock block) const;
  mir::BlockId targetOf(LatheBlock block);

  LatheValue pointerArithmetic(LatheOp op, LatheValue pointer, LatheValue other);
  mir::Value withFastMath(mir::Value result);
  mir::Flagged withOverflow(mir::Opcode opcode, mir::Value lhs, mir::Value rhs);
  mir::InstId findRecent(mir::Opcode opcode, mir::Value lhs, mir::Value rhs) const;
  /// An integer of any type, as an s64.
  mir::Value useInteger(LatheValue value, std::string_view role);
  Type vectorTypeOf(LatheValue value) const;
  Type storedTypeOf(LatheValue value) const;
  mir::Value calleeOf(SymbolId symbol);
  void emitTailCall(const Prototype& prototype, mir::Value callee, const LatheValue* arguments,
                    size_t count);
  void emitReturn(std::span<const mir::Value> results);
  void markTailCalls();
  mir::Value converted(mir::Value input, Type from, Type to);
  /// Fills `arguments_`, and gives the signature of the call.
  mir::Signature passArguments(const Prototype& prototype, const LatheValue* arguments,
                               size_t count);
  LatheValue emitCall(const mir::Signature& signature, mir::Value callee, Type result,
                      mir::CallKind kind = mir::CallKind::Plain);
  std::vector<mir::Operand> siteOperands(uint64_t id, size_t size, const LatheValue* values,
                                         size_t count);
  void checkEnds();
  void checkCrossings(const mir::ControlFlowAnalysis& flow);

  Module* module_ = nullptr;
  Prototype prototype_;
  uint64_t identity_ = 0;
  bool isFinished_ = false;
  bool hasSites_ = false;
  bool hasOverflows_ = false;
  uint8_t floatFlags_ = 0;
  Step step_;

  mir::Function function_;
  mir::FunctionBuilder builder_;
  /// The parameters come first. The results of a call that gives several follow the call's own.
  std::vector<ValueInfo> values_;
  std::vector<Type> variables_;
  Table<mir::BlockId, BlockInfo> blocks_;
  uint32_t blockCount_ = 0;
  std::vector<Crossing> crossings_;
  std::vector<mir::Value> arguments_;
  /// Calls whose results are returned at once.
  std::vector<mir::InstId> lastCalls_;
};

}  // namespace lathe::api

struct LatheFunction : lathe::api::Body {};

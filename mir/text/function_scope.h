// The names within one function's text: values, blocks and slots. It also remembers where each
// instruction and operand was written, so that the verifier's findings get a line and a column.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "mir/text/module_scope.h"
#include "mir/text/spelling.h"
#include "mir/verifier/verifier.h"

namespace lathe::mir::text {

struct WrittenOperand {
  Token token;
  Operand operand;
};

struct WrittenBlock {
  Token token;
  BlockId block;
};

class FunctionScope {
 public:
  FunctionScope(Function& function, ModuleScope& module, const Lexer& lexer)
      : function(function), module(module), lexer(lexer) {}

  /// A value may be used before it is defined, and then has no type yet.
  Value valueNamed(const Token& name);
  /// Parses `%name`, with any bank, type and constraint after it.
  WrittenOperand parseValue();
  /// Gives a value its type, or checks that it has this one.
  void setType(const WrittenOperand& value, DataType type);
  /// Whether the text has called a value a float, or computed it as one.
  bool isFloat(Value value) const { return facts_.contains(value) && facts_[value].isFloat; }
  /// Fails if an input is a value whose type the text has not given so far.
  void requireType(const WrittenOperand& input) const;
  /// Fails for the first value that is used but not defined.
  void checkAllDefined() const;

  void addBlock(const Token& label);
  /// `name` is a label without its colon, or a reference without its '%'.
  BlockId blockNamed(const Token& token, std::string_view name) const;
  WrittenBlock parseBlock();
  const Token& labelOf(BlockId block) const { return labels_[block]; }

  bool atSlot() const { return lexer.peek().text.starts_with("%stack."); }
  void addSlot(const Token& name, StackSlot slot);
  SlotId parseSlot();

  Reg parseRegister();
  /// As in `asm("incl $0", "=r,0")`.
  AsmId parseInlineAsm();
  /// A symbol, or `null` for any exception.
  SymbolId parseCaughtType();

  /// A linked instruction in no block.
  InstId addInst(const Token& start, SizedOpcode opcode, std::span<const WrittenOperand> results,
                 std::span<const WrittenOperand> inputs);
  /// The token nearest to what the verifier means.
  const Token& tokenAt(const Location& location) const;

  Function& function;
  ModuleScope& module;
  Lexer lexer;

 private:
  struct ValueFacts {
    /// Its first mention; empty for a value with no name.
    Token name;
    bool isFloat = false;
  };
  struct InstSource {
    Token start;
    size_t firstOperand = 0;
    size_t operandCount = 0;
  };

  Operand parseConstraint(Value value);
  ValueFacts& factsOf(Value value);

  std::unordered_map<std::string_view, Value> values_;
  std::unordered_map<std::string_view, BlockId> blocks_;
  std::unordered_map<std::string_view, SlotId> slots_;
  Table<Value, ValueFacts> facts_;
  Table<BlockId, Token> labels_;
  Table<InstId, InstSource> sources_;
  std::vector<WrittenOperand> operands_;
};

}  // namespace lathe::mir::text

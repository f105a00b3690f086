#include "mir/text/parse_function.h"

#include "mir/operand_form.h"
#include "mir/text/debug_lines.h"
#include "mir/text/edge_builder.h"
#include "mir/text/parse_inst.h"
#include "mir/text/phrases.h"

namespace lathe::mir::text {
namespace {

using Kind = Token::Kind;

enum class Flag : uint8_t { None, Floating, Anchored };
constexpr Words<Flag, 3> kFlags = {{"", "floating", "anchored"}};

/// For the start of a line.
bool atLabel(const Lexer& lexer, const ModuleScope& scope) {
  if (!lexer.at(Kind::Word) || lexer.peek().text == "successors") return false;
  const std::string_view next = lexer.peekSecond().text;
  return next == ":" || (next == "(" && !scope.opcodeNamed(lexer.peek().text));
}

FunctionScope& withBlocks(FunctionScope& scope, const FunctionOutline& outline) {
  scope.addBlock(outline.name);
  for (const Token& label : outline.blockLabels) scope.addBlock(label);
  return scope;
}

class FunctionParser {
 public:
  FunctionParser(Function& function, const FunctionOutline& outline, ModuleScope& module)
      : function_(function),
        outline_(outline),
        scope_(function, module, outline.body),
        lexer_(scope_.lexer),
        edges_(withBlocks(scope_, outline)) {}

  void parse(ControlFlowAnalysis& analysis) {
    parseParameterNames();
    lexer_ = outline_.body;
    for (lexer_.skipNewline(); !lexer_.at("}"); lexer_.expectLineEnd()) parseLine();
    closeBlock({lexer_.peek()});
    if (function_.debug) function_.debug->locate({});
    scope_.checkAllDefined();
    for (const Phi& phi : phis_) edges_.orderPhi(phi.block, phi.inst, phi.sources);
    try {
      verifyUnordered(function_);
      if (function_.stage < Stage::RegAlloc) analysis.run(function_);
      verify(function_);
    } catch (const Flaw& flaw) {
      lexer_.failAt(scope_.tokenAt(flaw.location()), flaw.reason());
    }
  }

 private:
  struct Phi {
    BlockId block;
    InstId inst;
    std::vector<WrittenBlock> sources;
  };

  /// What the text has said so far of the block that is being read.
  struct OpenBlock {
    BlockId id = Function::kEntry;
    bool hasStarted = false;
    std::optional<Opcode> terminator;
    std::vector<WrittenBlock> targets;
    std::vector<WrittenEdge> listed;

    /// After a G_BRCOND that named one block.
    bool awaitsTarget() const { return terminator == G_BRCOND && targets.size() == 1; }
  };

  bool isSelected() const { return function_.stage >= Stage::Select; }

  void parseParameterNames() {
    const Signature& signature = function_.ownSignature();
    std::vector<WrittenOperand> values;
    for (const Lexer& place : outline_.parameters) {
      lexer_ = place;
      const Parameter& parameter = signature.parameters[values.size()];
      const bool isNamed = lexer_.at(Kind::Local);
      if (isNamed && isSelected()) lexer_.failAt(place.peek(), "selected code names no parameters");
      if (isSelected()) continue;
      values.push_back(isNamed ? scope_.parseValue()
                               : WrittenOperand{place.peek(), function_.addValue(parameter.type)});
      scope_.setType(values.back(), {parameter.type, parameter.isFloat});
    }
    if (isSelected()) return;
    function_.append(Function::kEntry, scope_.addInst(outline_.name, {G_PARAMETERS}, values, {}));
  }

  void parseLine() {
    if (atLabel(lexer_, scope_.module)) parseLabel();
    if (lexer_.atLineEnd()) return;
    if (lexer_.accept("successors")) {
      parseSuccessors(block_.listed);
    } else if (lexer_.accept("saves")) {
      lexer_.parseList([&] { function_.savedRegisters.insert(scope_.parseRegister()); });
    } else if (lexer_.accept("personality")) {
      function_.personality = parseSymbol();
    } else if (lexer_.accept("catches")) {
      lexer_.parseList([&] { function_.caughtTypes.push_back(scope_.parseCaughtType()); });
    } else if (lexer_.accept("unreachable")) {
      if (!lexer_.accept("label")) lexer_.failExpecting("'label' (or did you mean G_UNREACHABLE?)");
      function_.deadLabels.push_back(parseSymbol());
    } else if (atSlotDefinition()) {
      parseSlot();
    } else if (!acceptDebugLine(scope_, block_.id)) {
      parseInstruction();
    }
  }

  SymbolId parseSymbol() {
    return scope_.module.symbolNamed(lexer_.expect(Kind::Global, "a symbol such as @name"));
  }

  /// In allocated code a slot can also be a result.
  bool atSlotDefinition() const {
    if (!scope_.atSlot()) return false;
    Lexer ahead = lexer_;
    ahead.take();
    return !isSelected() || (ahead.accept("=") && kSlotKinds.find(ahead.peek().text));
  }

  void parseSlot() {
    const Token name = lexer_.take();
    lexer_.expect("=");
    const std::optional<StackSlot::Kind> kind = lexer_.acceptOneOf(kSlotKinds);
    if (!kind) lexer_.failExpecting("'local' and a size in bytes");
    if (kind != StackSlot::Kind::Local && !isSelected()) {
      lexer_.failAt(name, "only selected code has slots that are not 'local'");
    }
    StackSlot slot{.size = parseSize(lexer_), .kind = *kind};
    slot.align = alignmentForSize(slot.size);
    while (lexer_.accept(",")) {
      if (lexer_.accept("offset")) {
        slot.offset = static_cast<uint32_t>(parseInteger(lexer_, 0, UINT32_MAX));
      } else if (const std::optional<Exposure> exposure = lexer_.acceptOneOf(kExposures)) {
        slot.exposure = *exposure;
      } else {
        lexer_.expect("align");
        slot.align = parseAlignment(lexer_);
      }
    }
    scope_.addSlot(name, slot);
  }

  // Blocks.

  void parseLabel() {
    const Token label = lexer_.take();
    const BlockId id = scope_.blockNamed(label, label.text);
    if (id != Function::kEntry) {
      closeBlock({label, id});
      block_ = {.id = id};
    } else if (block_.hasStarted) {
      lexer_.failAt(label, label, " names the entry block, so it must come first");
    }
    block_.hasStarted = true;

    while (loop_ && !function_.loops[loop_].contains(id)) loop_ = function_.loops[loop_].parent;
    if (lexer_.at("(")) lexer_.parseParenthesized([&] { parseBlockNote(function_.blocks[id]); });
    function_.blocks[id].loop = loop_;
    lexer_.expect(":");
  }

  void parseBlockNote(Block& block) {
    const bool isAllocated = function_.stage >= Stage::RegAlloc;
    if (lexer_.accept("cold")) {
      block.isCold = true;
    } else if (!block.label && lexer_.accept("label")) {
      block.label = parseSymbol();
    } else if (isAllocated && lexer_.accept("frequency")) {
      block.frequency = parseWeight(lexer_);
    } else if (isAllocated && lexer_.accept("loop")) {
      const WrittenBlock last = scope_.parseBlock();
      if (last.block < block_.id || (loop_ && !function_.loops[loop_].contains(last.block))) {
        lexer_.failAt(last.token, "a loop must end after it starts, and within its parent");
      }
      if (loop_) function_.loops[loop_].isInnermost = false;
      loop_ = function_.loops.add({block_.id, last.block, loop_});
    } else {
      lexer_.failExpecting(isAllocated ? "'cold', 'label', 'frequency' or 'loop'"
                                       : "'cold' or 'label'");
    }
  }

  void parseSuccessors(std::vector<WrittenEdge>& edges) {
    block_.hasStarted = true;
    lexer_.expect(":");
    if (lexer_.atLineEnd()) return;
    lexer_.parseList([&] {
      edges.push_back({scope_.parseBlock()});
      if (!lexer_.accept("(")) return;
      edges.back().weight = parseWeight(lexer_);
      lexer_.expect(")");
    });
  }

  /// `next` is the block that this one may fall into, or the function's closing brace.
  void closeBlock(const WrittenBlock& next) {
    if (!block_.terminator || block_.awaitsTarget()) {
      if (!next.block || isSelected()) {
        lexer_.failAt(next.token, "expected a terminator",
                      isSelected() ? "" : " such as G_RETURN or G_BR", ", found ", next.token);
      }
      if (!block_.terminator)
        function_.append(block_.id, scope_.addInst(next.token, {G_BR}, {}, {}));
      block_.targets.push_back(next);
    }
    edges_.addSuccessors(block_.id, block_.targets, block_.listed);
  }

  // Instructions.

  WrittenOperand parseResult() {
    if (scope_.atSlot()) return {lexer_.peek(), scope_.parseSlot()};
    if (lexer_.at(Kind::Register)) return {lexer_.peek(), scope_.parseRegister()};
    return scope_.parseValue();
  }

  /// Gives those that count in the text's version.
  std::vector<FlagWord> parseFlags() {
    std::vector<FlagWord> flags;
    for (;;) {
      const auto* const flag = std::ranges::find(kFlagWords, lexer_.peek().text, &FlagWord::word);
      if (flag == kFlagWords.end() || !lexer_.accept(flag->word)) return flags;
      // Version 1 had no words for these, so they change the meaning of no text of that time.
      const bool isNew = flag->kind == FlagKind::Call || flag->kind == FlagKind::Memory;
      if (scope_.module.hasFlags() || isNew) flags.push_back(*flag);
    }
  }

  void parseInstruction() {
    WrittenInst inst;
    if (lexer_.at(Kind::Local) || lexer_.at(Kind::Register)) {
      lexer_.parseList([&] { inst.results.push_back(parseResult()); });
      lexer_.expect("=");
    }
    const std::optional<CallKind> kind = lexer_.acceptOneOf(kCallKinds);
    const Flag flag = lexer_.acceptOneOf(kFlags).value_or(Flag::None);
    const std::vector<FlagWord> flags = parseFlags();
    inst.name = lexer_.expect(Kind::Word, "an opcode");
    const std::optional<SizedOpcode> named = scope_.module.opcodeNamed(inst.name.text);
    if (!named) lexer_.failAt(inst.name, "unknown opcode ", inst.name);
    inst.opcode = *named;

    const Opcode opcode = named->opcode;
    const bool isMachineCode = function_.machine().info(opcode).shape == Shape::Selected ||
                               (opcode == COPY && isSelected());
    if (!isMachineCode && named->variant != 0)
      lexer_.failAt(inst.name, "a generic instruction takes no size");
    if (kind) {
      if (opcode != G_CALL)
        lexer_.failAt(inst.name, "only a G_CALL can be '", kCallKinds[*kind], "'");
      inst.opcode.variant = static_cast<unsigned>(*kind);
    }
    for (const FlagWord& each : flags) {
      if (each.kind == flagKindOf(opcode)) inst.opcode.variant |= each.bit;
    }
    // Version 1 had no `strictfp`. A barrier was what kept such floats in their place.
    if (opcode == G_BARRIER && !scope_.module.hasFlags())
      function_.attributes.hasStrictFloats = true;
    if (isMachineCode) {
      parseSelectedInputs(scope_, inst);
    } else {
      parseGenericInputs(scope_, inst);
    }
    if (floats(inst, flag)) return addRematerializable(inst);
    addToBlock(inst);
  }

  bool floats(const WrittenInst& inst, Flag flag) const {
    if (flag == Flag::Floating || flag == Flag::Anchored) return flag == Flag::Floating;
    const auto isRematerializable = [&](const WrittenOperand& part) {
      return function_.values[part.operand.value()].isRematerializable;
    };
    const Opcode opcode = inst.opcode.opcode;
    return isLeaf(opcode) ||
           (opcode == G_BUILD_VECTOR && std::ranges::all_of(inst.inputs, isRematerializable));
  }

  void addRematerializable(const WrittenInst& inst) {
    if (inst.results.size() != 1 || !inst.results[0].operand.isValue()) {
      lexer_.failAt(inst.name, "a floating instruction must define one value");
    }
    scope_.addInst(inst.name, inst.opcode, inst.results, inst.inputs);
    ValueInfo& info = function_.values[inst.results[0].operand.value()];
    info.isRematerializable = true;
    // LLVM gives its constants banks.
    if (!isSelected()) info.bank = Bank::None;
  }

  void addToBlock(WrittenInst& inst) {
    const Opcode opcode = inst.opcode.opcode;
    if (opcode == G_BR && block_.awaitsTarget()) return block_.targets.push_back(inst.blocks[0]);
    if (block_.terminator) {
      lexer_.failAt(inst.name, "the block has ended; expected ",
                    block_.awaitsTarget() ? "G_BR or " : "", "a label before this instruction");
    }
    const InstId id = scope_.addInst(inst.name, inst.opcode, inst.results, inst.inputs);
    function_.append(block_.id, id);
    block_.hasStarted = true;
    if (opcode == G_PHI) {
      phis_.push_back({block_.id, id, std::move(inst.blocks)});
    } else if (function_.machine().info(opcode).has(kTerminator)) {
      block_.terminator = opcode;
      block_.targets = std::move(inst.blocks);
    }
  }

  Function& function_;
  const FunctionOutline& outline_;
  FunctionScope scope_;
  Lexer& lexer_;
  EdgeBuilder edges_;
  OpenBlock block_;
  /// The innermost loop that the text has opened; only allocated code writes its loops out.
  LoopId loop_;
  std::vector<Phi> phis_;
};

}  // namespace

void skipBody(Lexer& lexer, FunctionOutline& outline, ModuleScope& scope) {
  outline.body = lexer;
  bool isLineStart = true;
  // A line's braces pair up, so that a missing one is reported on its own line.
  for (int depth = 0; depth > 0 || !lexer.accept("}");) {
    const bool isLabel = isLineStart && atLabel(lexer, scope);
    if (isLabel) outline.blockLabels.push_back(lexer.peek());
    if (lexer.at(Kind::End) || (isLineStart && !isLabel && lexer.at("define"))) {
      lexer.failExpecting(concat("'}' to end ", outline.name));
    }
    const Token token = lexer.take();
    isLineStart = token.kind == Kind::Newline;
    depth = isLineStart ? 0 : depth + (token.text == "{" ? 1 : token.text == "}" ? -1 : 0);
    if (token.text == "label" && lexer.at(Kind::Global)) {
      scope.declare(
          {lexer.peek(), {.linkage = Linkage::Internal, .isDefined = true, .isFinal = true}});
    }
  }
}

std::unique_ptr<Function> parseFunction(const FunctionOutline& outline, ModuleScope& scope,
                                        ControlFlowAnalysis& analysis) {
  auto function = std::make_unique<Function>();
  function->reset(scope.module(), scope.symbolNamed(outline.name), scope.signatureOf(outline.name));
  function->attributes = outline.attributes;
  function->stage = outline.stage;
  FunctionParser(*function, outline, scope).parse(analysis);
  return function;
}

}  // namespace lathe::mir::text

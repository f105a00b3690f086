// Parses the operands of a machine instruction, knowing nothing of it but the target's Machine.

#include "mir/text/parse_inst.h"
#include "mir/text/phrases.h"

namespace lathe::mir::text {
namespace {

using Kind = Token::Kind;

class SelectedParser {
 public:
  SelectedParser(FunctionScope& scope, std::vector<WrittenOperand>& inputs)
      : scope_(scope), lexer_(scope.lexer), machine_(scope.function.machine()), inputs_(inputs) {}

  void parse() {
    if (!lexer_.atLineEnd() && !lexer_.at("::")) {
      lexer_.parseList([&] {
        if (lexer_.at("[")) return parseAddress();
        inputs_.push_back(parseWritten());
      });
    }
    if (lexer_.accept("::")) inputs_.push_back({lexer_.peek(), parseAccess(lexer_).access});
  }

 private:
  WrittenOperand parseWritten() { return {lexer_.peek(), parseOperand()}; }

  Operand parseOperand() {
    if (scope_.atSlot()) return scope_.parseSlot();
    if (lexer_.at(Kind::Local)) return scope_.parseValue().operand;
    if (lexer_.at(Kind::Register)) return scope_.parseRegister();
    if (lexer_.at(Kind::Global)) return scope_.module.symbolNamed(lexer_.take());
    if (lexer_.at(Kind::Number)) return scope_.function.number(static_cast<int64_t>(parseWord()));
    if (lexer_.at("(")) return parseAccess(lexer_).access;
    if (lexer_.at("intpred") || lexer_.at("floatpred")) return parsePredicate(lexer_);
    if (lexer_.at("asm")) return scope_.parseInlineAsm();
    if (lexer_.accept("literal")) return parseLiteral();
    if (lexer_.accept("clobbers")) return parseClobbers();
    if (lexer_.accept("signature")) {
      Signature signature = parseResults(lexer_);
      parseParameters(lexer_, signature, [] {});
      return scope_.module.module().addSignature(signature);
    }
    const auto keyword = std::ranges::find(machine_.keywords, lexer_.peek().text);
    if (keyword == machine_.keywords.end()) lexer_.failExpecting("an operand");
    lexer_.take();
    return Operand::ofKeyword(keyword - machine_.keywords.begin());
  }

  uint64_t parseWord() { return bitsOf(lexer_, lexer_.expect(Kind::Number, "a number"), {s64})[0]; }

  Operand parseLiteral() {
    Bits words;
    lexer_.expect("(");
    lexer_.parseList([&] { words.push_back(parseWord()); });
    lexer_.expect(")");
    return scope_.function.addLiteral(words);
  }

  Operand parseClobbers() {
    lexer_.expect("(");
    const auto set = std::ranges::find(machine_.clobberSets, lexer_.peek().text, &ClobberSet::name);
    if (set == machine_.clobberSets.end()) lexer_.failExpecting("one of the target's clobber sets");
    lexer_.take();
    lexer_.expect(")");
    return Operand::ofClobbers(set - machine_.clobberSets.begin());
  }

  /// As in "[base + index * 4 + 16]", where any part may be missing.
  void parseAddress() {
    const Token start = lexer_.take();
    WrittenOperand base{start};
    WrittenOperand index{start};
    int64_t scale = 1;
    int64_t displacement = 0;
    if (lexer_.at(Kind::Number)) {
      displacement = parseInt32(lexer_);
    } else {
      base = parseWritten();
      if (lexer_.at("*")) {
        std::swap(base, index);
      } else if (lexer_.at("+") && lexer_.peekSecond().kind != Kind::Number) {
        lexer_.take();
        index = parseWritten();
      }
      if (lexer_.accept("*")) scale = parseInteger(lexer_, 1, UINT16_MAX);
      displacement = acceptOffset(lexer_);
    }
    lexer_.expect("]");
    const Operand head = Operand::ofAddress(static_cast<int32_t>(displacement), scale);
    inputs_.insert(inputs_.end(), {{start, head}, base, index});
  }

  FunctionScope& scope_;
  Lexer& lexer_;
  const Machine& machine_;
  std::vector<WrittenOperand>& inputs_;
};

}  // namespace

void parseSelectedInputs(FunctionScope& scope, WrittenInst& inst) {
  SelectedParser(scope, inst.inputs).parse();
}

}  // namespace lathe::mir::text

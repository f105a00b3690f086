// A random function in generic MIR. Every block starts with a phi for each of its variables, and a
// statement is a chain of operations that gives one of them a new value.

#include <set>

#include "tests/fuzz/generators.h"
#include "tests/fuzz/mir_writer.h"

namespace lathe::fuzz {
namespace {

using namespace mir;
using Values = MirWriter::Values;

class Writer {
 public:
  Writer(TestFunction& function, uint64_t seed) : function_(function), random_(seed) {}

  void write() {
    const unsigned end = random_.among({1U, 1U, 2U, 3U, 5U, 9U});
    blocks_.resize(end + 1);
    declareVariables();
    leave("entry", {0});
    for (unsigned block = 0; block < end; ++block) {
      enter(block);
      for (unsigned count = 1 + random_.below(3); count > 0; --count) writeStatement();
      writeBranch(block, end);
    }
    enter(end);
    for (const TypedValue& variable : variables_) {
      code_.observe(variable, random_.among({1, 4, 16}));
      code_.endPart("");
    }
    code_.line("G_RETURN");
    code_.endPart();
    for (const Block& block : blocks_) {
      for (const std::string& phi : block.phis) function_.body[block.part].text += phi + '\n';
    }
  }

 private:
  struct Block {
    /// The part of the body that its phis go at the end of.
    size_t part = 0;
    Values results;
    std::vector<std::string> phis;
  };

  /// The first is the fuel.
  void declareVariables() {
    const unsigned lanes = random_.oneIn(2) ? 1 : DataType::randomLanes(random_);
    const unsigned count = random_.oneIn(10) ? 10 + random_.below(30) : 1 + random_.below(5);
    variables_ = {MirWriter::literal({32}, 12)};
    while (variables_.size() <= count) {
      DataType type = random_.oneIn(3) ? random_.among(variables_).type
                                       : DataType::random(random_, random_.oneIn(3) ? 1 : lanes);
      if (type.isFloat && type.lanes == 1 && random_.oneIn(24)) type.bits = 128;
      variables_.push_back(input(type));
    }
    for (Block& block : blocks_) {
      for (const TypedValue& variable : variables_) {
        block.results.push_back(code_.fresh(variable.type));
        block.phis.push_back(
            concat("  ", block.results.back().text, ':', variable.type, " = G_PHI"));
      }
    }
  }

  void enter(unsigned block) {
    code_.label("block", block);
    blocks_[block].part = function_.body.size();
    code_.endPart();
    variables_ = blocks_[block].results;
  }

  /// Now and then two variables change places on the way, which makes cycles of moves.
  void leave(const std::string& label, const std::set<unsigned>& targets) {
    for (const unsigned target : targets) {
      Values passed = variables_;
      TypedValue& one = passed[randomVariable()];
      TypedValue& other = passed[randomVariable()];
      if (one.type == other.type) std::swap(one, other);
      for (size_t at = 0; at < passed.size(); ++at) {
        std::string& phi = blocks_[target].phis[at];
        phi += concat(phi.ends_with("G_PHI") ? " " : ", ", passed[at], ", %", label);
      }
    }
  }

  size_t randomVariable() { return 1 + random_.below(variables_.size() - 1); }

  TypedValue input(DataType type) {
    const unsigned align = random_.among({type.stored().bits / 8, 16U});
    return code_.load(type, randomInputPlace(random_, type.stored(), align), align);
  }

  TypedValue constant(DataType type) {
    const auto lane = [&](DataType as) {
      const test::Bits noise = random_.wideBits();
      const bool isEdge = type.isFloat || random_.oneIn(2);
      return MirWriter::literal(
          as, isEdge ? random_.among(edgesOf(type)) : noise >> random_.below(128));
    };
    if (!type.isVector() || random_.oneIn(2)) return lane(type);
    Values lanes(type.lanes);
    for (TypedValue& each : lanes) each = lane(type.element());
    return code_.emit(G_BUILD_VECTOR, type, lanes);
  }

  TypedValue operand(DataType type) {
    if (random_.oneIn(4)) return constant(type);
    const bool mayConvert = random_.oneIn(4);
    Values fitting;
    for (const Values* values : {&variables_, &temporaries_}) {
      std::ranges::copy_if(*values, std::back_inserter(fitting), [&](const TypedValue& each) {
        return mayConvert ? each.type.lanes == type.lanes : each.type == type;
      });
    }
    if (fitting.empty() || random_.oneIn(5)) return input(type);
    const TypedValue value = random_.among(fitting);
    return code_.convert(value, type, random_.oneIn(2));
  }

  /// Patterns that selectors fold are made of the common opcodes, so those come up more often.
  const Operation& randomOperation(DataType type) {
    const bool isCommon = random_.oneIn(2);
    for (;;) {
      const Operation& operation = random_.among(random_.among(operationsOn(type)));
      if (isApproximate(operation.opcode)) continue;
      if (!isCommon ||
          test::isOneOf(operation.opcode,
                        {G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_SHL, G_LSHR, G_ASHR, G_ICMP,
                         G_ZEXT, G_SEXT, G_TRUNC, G_SELECT, G_FADD, G_FMUL, G_FNEG, G_FCMP})) {
        return operation;
      }
    }
  }

  TypedValue chainFrom(TypedValue value) {
    for (unsigned count = 1 + random_.below(4); count > 0; --count) {
      temporaries_.push_back(value);
      unsigned before = random_.oneIn(4) ? 1 : 0;
      const Values results = code_.apply(randomOperation(value.type), [&](DataType type) {
        return before-- == 0 && type == value.type ? value : operand(type);
      });
      temporaries_.insert(temporaries_.end(), results.begin(), results.end());
      if (!results.empty()) value = random_.among(results);
    }
    return value;
  }

  /// Passes many values to a new function that returns one or two of them.
  TypedValue callWithMany(DataType type) {
    Values arguments(1 + random_.below(12));
    const size_t first = random_.below(arguments.size());
    const size_t second = random_.below(arguments.size());
    std::string passed;
    std::string parameters;
    for (size_t at = 0; at < arguments.size(); ++at) {
      arguments[at] = operand(at == first ? type : random_.among(variables_).type);
      passed += concat(at == 0 ? "" : ", ", arguments[at]);
      parameters += concat(at == 0 ? "" : ", ", arguments[at].type, " %p", at);
    }
    const Values results = {code_.fresh(type), code_.fresh(arguments[second].type)};
    const std::string name = concat('@', function_.name, '.', results[0].text.substr(1));
    function_.callees += concat("define internal {", type, ", ", results[1].type, "} ", name, '(',
                                parameters, ") {\n  G_RETURN %p", first, ", %p", second, "\n}\n");
    code_.line(results[0].text, ", ", results[1].text, " = G_CALL ", name, '(', passed, ')');
    code_.observe(results[1]);
    return results[0];
  }

  void writeStatement() {
    TypedValue& variable = variables_[randomVariable()];
    const DataType type = variable.type;
    TypedValue value = random_.oneIn(8) ? callWithMany(type) : chainFrom(operand(type));
    if (value.type != type || random_.oneIn(4)) code_.observe(value);
    if (value.type.lanes != type.lanes) value = operand(type);
    const TypedValue updated =
        code_.emit(COPY, type, {code_.convert(value, type, random_.oneIn(2))});
    code_.endPart(concat("  ", updated.text, " = COPY ", variable, '\n'));
    variable = updated;
    temporaries_.clear();
  }

  TypedValue scalarOfChain() {
    TypedValue value = chainFrom(random_.among(variables_));
    if (!value.type.isVector()) return value;
    return code_.emit(G_EXTRACT_VECTOR_ELT, value.type.element(), {value}, ", 1");
  }

  /// Block `end` is the exit.
  void writeBranch(unsigned block, unsigned end) {
    const unsigned next = block + 1;
    if (end == 1 || random_.oneIn(5)) return leave(concat("block", block), {next});
    TypedValue& fuel = variables_[0];
    fuel = code_.emit(G_SUB, fuel.type, {fuel, MirWriter::literal(fuel.type, 1)});
    const TypedValue isSpent =
        code_.compare(Predicate::Slt, fuel, MirWriter::literal(fuel.type, 0));
    code_.line("G_BRCOND ", isSpent, ", %block", next);
    leave(concat("block", block), {next});

    code_.label("choice", block);
    const TypedValue value = scalarOfChain();
    std::set<unsigned> targets = {next, (next + 1 + random_.below(end)) % (end + 1)};
    if (random_.oneIn(4)) {
      const DataType word = {64};
      const TypedValue index =
          code_.emit(G_AND, word, {code_.convert(value, word, true), MirWriter::literal(word, 3)});
      std::vector<unsigned> table(targets.begin(), targets.end());
      table.insert(table.end(), {random_.below(end + 1), random_.below(end + 1)});
      targets.insert(table.begin(), table.end());
      std::string entries;
      for (const unsigned target : table) entries += concat(", %block", target);
      code_.line("G_BRJT ", index, entries);
      code_.needCpu();
    } else {
      TypedValue condition = value;
      if (value.type != DataType{1}) {
        const Predicate predicate =
            value.type.isFloat ? static_cast<Predicate>(random_.below(16))
                               : random_.among({Predicate::Eq, Predicate::Ne, Predicate::Ult,
                                                Predicate::Uge, Predicate::Slt, Predicate::Sgt});
        condition = code_.compare(predicate, value, operand(value.type));
      }
      code_.line("G_BRCOND ", condition, ", %block", *targets.begin(), ", %block",
                 *targets.rbegin());
    }
    leave(concat("choice", block), targets);
    temporaries_.clear();
  }

  TestFunction& function_;
  Random random_;
  MirWriter code_{function_};
  std::vector<Block> blocks_;
  /// What each variable holds at this point.
  Values variables_;
  /// The values of the current statement.
  Values temporaries_;
};

}  // namespace

TestFunction randomMirFunction(uint64_t seed) {
  TestFunction function{.name = concat("mir", seed)};
  Writer(function, seed).write();
  return function;
}

}  // namespace lathe::fuzz

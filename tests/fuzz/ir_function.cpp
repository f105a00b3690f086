// A random function in LLVM IR. It keeps its values in variables, so any statement can be left out.

#include "tests/fuzz/generators.h"
#include "tests/fuzz/ir_expressions.h"

namespace lathe::fuzz {
namespace {

/// How control leaves a callee, besides by its return.
enum class ExitKind : uint8_t { None, Longjmp, Exception };

class Writer {
 public:
  Writer(TestFunction& function, uint64_t seed) : function_(function), random_(seed) {}

  void write() {
    const unsigned blockCount = random_.among({1U, 1U, 1U, 2U, 3U, 5U, 9U});
    if (random_.oneIn(6)) {
      exitKind_ = random_.among({ExitKind::Longjmp, ExitKind::Exception});
      code_.needCpu();
      code_.line("%jumpBuffer = alloca [64 x i64], align 16");
    }
    declareVariables();
    code_.line("br label %block0");
    for (unsigned block = 0; block < blockCount; ++block) {
      code_.label("block", block);
      code_.endPart();
      for (unsigned count = 1 + random_.below(3); count > 0; --count) writeStatement();
      writeBranch(block, blockCount);
    }
    code_.label("block", blockCount);
    code_.endPart();
    for (const TypedValue& variable : variables_) {
      observe(code_.read(variable));
      code_.endPart("");
    }
    code_.line("ret void");
    code_.endPart();
  }

 private:
  TypedValue declare(DataType type) {
    return code_.define(type, "alloca ", type, ", ", kStackSpace);
  }

  void declareVariables() {
    const unsigned lanes = random_.oneIn(3) ? 1 : DataType::randomLanes(random_);
    const unsigned count = random_.oneIn(12) ? 10 + random_.below(30) : 1 + random_.below(4);
    fuel_ = declare({32});
    code_.write(fuel_, {{32}, "12"});
    for (unsigned at = 0; at < count; ++at) {
      const DataType type = at > 0 && random_.oneIn(3)
                                ? random_.among(variables_).type
                                : DataType::random(random_, random_.oneIn(4) ? 1 : lanes);
      variables_.push_back(declare(type));
      code_.write(variables_.back(), code_.input(type));
    }
  }

  void observe(const TypedValue& value, bool mayMask = true) {
    const TypedValue bits = code_.observed(value);
    const TypedValue address = code_.define({}, "getelementptr i8, ", kGlobalPointer, " %out, i32 ",
                                            code_.addOutput(bits.type.bytes()));
    const std::string place = concat(kGlobalPointer, ' ', address.text);
    if (mayMask && bits.type.isVector() && bits.type.lanes <= 8 && random_.oneIn(8)) {
      const TypedValue mask = code_.input(bits.type.flags());
      const bool isPacked = function_.needsCpu && random_.oneIn(2);
      code_.line("call void @llvm.masked.", isPacked ? "compressstore(" : "store(", bits, ", ",
                 place, ", ", mask, ')');
    } else {
      code_.line("store ", bits, ", ", place, ", align ", random_.among({1, 4, 16}));
    }
  }

  /// Passes many values to a new function that observes one and returns another.
  TypedValue callWithMany(DataType type) {
    std::vector<TypedValue> arguments(1 + random_.below(12));
    const unsigned returned = random_.below(arguments.size());
    std::string passed = concat(kGlobalPointer, " %out");
    std::string parameters = passed;
    for (unsigned at = 0; at < arguments.size(); ++at) {
      arguments[at] = code_.any(at == returned ? type : random_.among(variables_).type, 0);
      passed += concat(", ", arguments[at]);
      parameters += concat(", ", arguments[at].type, " %p", at);
    }
    const std::string name = concat('@', function_.name, '.', calleeCount_++);
    const TypedValue result = code_.define(type, "call ", type, ' ', name, '(', passed, ')');
    const std::string caller = code_.take();
    const unsigned seen = random_.below(arguments.size());
    observe({arguments[seen].type, concat("%p", seen)}, /*mayMask=*/false);
    function_.callees +=
        concat("define internal ", type, ' ', name, '(', parameters, ") noinline {\n", code_.take(),
               "  ret ", type, " %p", returned, "\n}\n");
    code_.line(caller.substr(2, caller.size() - 3));
    return result;
  }

  /// Values for most variables. While they are computed, the old ones are dead but for a handler.
  std::vector<std::pair<TypedValue, TypedValue>> newValues() {
    std::vector<std::pair<TypedValue, TypedValue>> values;
    for (const TypedValue& variable : variables_) {
      if (!random_.oneIn(4)) values.emplace_back(variable, code_.any(variable.type, 1));
    }
    return values;
  }

  /// No variable changes between the two returns, so each keeps its value.
  void writeSetjmp(const std::string& name) {
    const TypedValue returned = code_.define({32}, "call i32 @_setjmp(ptr %jumpBuffer)");
    code_.line("switch ", returned, ", label %", name, ".end [i32 0, label %", name, ']');
    code_.label(name);
    const auto values = newValues();
    const TypedValue jumps = code_.any({1}, 1);
    code_.line("call void @jumpIf(", jumps, ", ptr %jumpBuffer)");
    for (const auto& [variable, value] : values) code_.write(variable, value);
    code_.line("br label %", name, ".end");
  }

  /// Several calls share a landing pad, which tells two types of exception apart.
  void writeTry(const std::string& name) {
    function_.attributes = " personality ptr @__gxx_personality_v0";
    for (unsigned count = 1 + random_.below(3); count > 0; --count) {
      const auto values = newValues();
      const TypedValue throws = code_.any({1}, 1);
      code_.line("invoke void ", random_.among({"@throwIf(", "@throwThroughCleanUp("}), throws,
                 ", ptr ", random_.among({"@_ZTIi", "@_ZTIl"}), ") to label %", name, '.', count,
                 " unwind label %", name);
      code_.label(name, '.', count);
      for (const auto& [variable, value] : values) code_.write(variable, value);
    }
    code_.line("br label %", name, ".end");
    code_.label(name);
    const TypedValue pad =
        code_.define({}, "landingpad {ptr, i32} catch ptr @_ZTIi catch ptr null");
    const TypedValue exception = code_.define({}, "extractvalue {ptr, i32} ", pad.text, ", 0");
    const TypedValue selector = code_.define({32}, "extractvalue {ptr, i32} ", pad.text, ", 1");
    const TypedValue ofInt = code_.define({32}, "call i32 @llvm.eh.typeid.for(ptr @_ZTIi)");
    code_.line("call ptr @__cxa_begin_catch(ptr ", exception.text, ')');
    observe(code_.define({1}, "icmp eq ", selector, ", ", ofInt.text));
    code_.line("call void @__cxa_end_catch()");
    code_.line("br label %", name, ".end");
  }

  void writeNonLocalExit() {
    const std::string name = concat("exit", exitCount_++);
    if (exitKind_ == ExitKind::Longjmp) {
      writeSetjmp(name);
    } else {
      writeTry(name);
    }
    code_.label(name, ".end");
    code_.endPart("");
  }

  void writeStatement() {
    if (exitKind_ != ExitKind::None && random_.oneIn(2)) return writeNonLocalExit();
    const TypedValue& variable = random_.among(variables_);
    const TypedValue value = random_.oneIn(8) ? callWithMany(variable.type)
                                              : code_.any(variable.type, 1 + random_.below(3));
    code_.write(variable, value);
    if (random_.oneIn(4)) observe(value);
    code_.endPart("");
  }

  /// Block `end` is the exit.
  void writeBranch(unsigned block, unsigned end) {
    if (end == 1 || random_.oneIn(5)) return code_.line("br label %block", block + 1);
    const TypedValue less = code_.define({}, "sub ", code_.read(fuel_), ", 1");
    code_.write(fuel_, less);
    const TypedValue isSpent = code_.define({1}, "icmp slt ", less, ", 0");
    code_.line("br ", isSpent, ", label %block", block + 1, ", label %choice", block);
    code_.label("choice", block);
    code_.endPart();
    if (random_.oneIn(4)) {
      const TypedValue choice = code_.define({8}, "and ", code_.any({8}, 1), ", 15");
      std::string cases;
      for (unsigned number = 0; number < 16; number += 1 + random_.below(3)) {
        cases += concat(" i8 ", number, ", label %block", random_.below(end + 1));
      }
      code_.line("switch ", choice, ", label %block", block + 1, " [", cases, " ]");
    } else {
      const TypedValue condition = code_.any({1}, 2);
      code_.line("br ", condition, ", label %block", random_.below(end + 1), ", label %block",
                 block + 1);
    }
    code_.endPart(concat("  br label %block", block + 1, '\n'));
  }

  TestFunction& function_;
  Random random_;
  TypedValue fuel_;
  std::vector<TypedValue> variables_;
  IrExpressions code_{function_, random_, variables_};
  unsigned calleeCount_ = 0;
  ExitKind exitKind_ = ExitKind::None;
  unsigned exitCount_ = 0;
};

}  // namespace

TestFunction randomIrFunction(uint64_t seed) {
  TestFunction function{.name = concat("ir", seed)};
  Writer(function, seed).write();
  return function;
}

}  // namespace lathe::fuzz

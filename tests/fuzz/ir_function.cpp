#include "tests/fuzz/program.h"

#include <bit>

#include "tests/fuzz/expressions.h"

namespace lathe::fuzz {
namespace {

constexpr unsigned kRuns = 6;
constexpr unsigned kBytesBetweenRuns = 48;
constexpr unsigned kScratchBytes = 512 + 32;
constexpr std::string_view kInputs = "ptr %integers, ptr %floats16, ptr %floats32, ptr %floats64";

/// `@observe` hashes the whole of `@scratch`, and so sees a store that writes too much.
constexpr std::string_view kRuntime = R"(
@hash = internal global i64 0
@scratch = internal global [68 x i64] zeroinitializer, align 64
@format = internal constant [12 x i8] c"%lu %016lx\0A\00"
declare i32 @printf(ptr, ...)

define internal void @observe() noinline {
entry:
  %start = load i64, ptr @hash
  br label %loop
loop:
  %at = phi i64 [0, %entry], [%next, %loop]
  %sum = phi i64 [%start, %entry], [%mixed, %loop]
  %place = getelementptr i64, ptr @scratch, i64 %at
  %word = load i64, ptr %place
  store i64 %at, ptr %place
  %added = xor i64 %sum, %word
  %product = mul i64 %added, -7046029254386353131
  %high = lshr i64 %product, 29
  %mixed = xor i64 %product, %high
  %next = add i64 %at, 1
  %again = icmp ult i64 %next, 68
  br i1 %again, label %loop, label %done
done:
  store i64 %mixed, ptr @hash
  ret void
}
)";
static_assert(kScratchBytes == 68 * 8);

class Writer {
 public:
  explicit Writer(RandomFunction& function) : function_(function), random_(function.seed) {}

  void write() {
    const unsigned blockCount = random_.among({1U, 1U, 1U, 2U, 3U, 5U, 9U});
    add(false, "define internal void @f", function_.seed, '(', kInputs, ") noinline {\n");
    declareVariables();
    code_.line("br label %block0");
    add(false);
    for (unsigned block = 0; block < blockCount; ++block) {
      add(false, "block", block, ":\n");
      for (unsigned count = 1 + random_.below(3); count > 0; --count) writeStatement();
      writeBranch(block, blockCount);
    }
    add(false, "block", blockCount, ":\n");
    for (const IrValue& variable : variables_) {
      observe(code_.define(variable.type, "load ", variable.type, ", ptr ", variable.text));
      add(true);
    }
    add(false, "  ret void\n}\n", callees_);
  }

 private:
  /// Makes a part of the instructions so far, and then of `more`.
  void add(bool isOptional, const auto&... more) {
    function_.parts.push_back({code_.take() + concat("", more...), isOptional});
  }

  void declareVariables() {
    const unsigned lanes = random_.oneIn(3) ? 1 : IrType::randomLanes(random_);
    const unsigned count = random_.oneIn(12) ? 10 + random_.below(30) : 1 + random_.below(4);
    code_.line("%fuel = alloca i32");
    code_.line("store i32 12, ptr %fuel");
    for (unsigned at = 0; at < count; ++at) {
      const IrType type = at > 0 && random_.oneIn(3)
                              ? random_.among(variables_).type
                              : IrType::random(random_, random_.oneIn(4) ? 1 : lanes);
      variables_.push_back(code_.define(type, "alloca ", type));
      code_.line("store ", code_.input(type), ", ptr ", variables_.back().text);
    }
  }

  void observe(const IrValue& value) {
    const IrValue bits = code_.observed(value);
    if (bits.type.isVector() && bits.type.lanes <= 8 && random_.oneIn(8)) {
      const IrValue mask = code_.input(bits.type.flags());
      code_.line("call void @llvm.masked.store(", bits, ", ptr @scratch, ", mask, ')');
    } else {
      code_.line("store ", bits, ", ptr @scratch");
    }
    code_.line("call void @observe()");
  }

  /// Passes many values to a new function that observes one and returns another.
  IrValue callWithMany(IrType type) {
    std::vector<IrValue> arguments(1 + random_.below(12));
    const unsigned returned = random_.below(arguments.size());
    std::string passed;
    std::string parameters;
    for (unsigned at = 0; at < arguments.size(); ++at) {
      arguments[at] = code_.any(at == returned ? type : random_.among(variables_).type, 0);
      passed += concat(at == 0 ? "" : ", ", arguments[at]);
      parameters += concat(at == 0 ? "" : ", ", arguments[at].type, " %p", at);
    }
    const std::string name = concat("@f", function_.seed, '.', calleeCount_++);
    const IrValue result = code_.define(type, "call ", type, ' ', name, '(', passed, ')');
    const std::string caller = code_.take();
    const unsigned seen = random_.below(arguments.size());
    code_.line("store ", code_.observed({arguments[seen].type, concat("%p", seen)}),
               ", ptr @scratch");
    callees_ +=
        concat("define internal ", type, ' ', name, '(', parameters, ") noinline {\n", code_.take(),
               "  call void @observe()\n  ret ", type, " %p", returned, "\n}\n");
    code_.line(caller.substr(2, caller.size() - 3));
    return result;
  }

  void writeStatement() {
    const IrValue& variable = random_.among(variables_);
    const IrValue value = random_.oneIn(12) ? callWithMany(variable.type)
                                            : code_.any(variable.type, 1 + random_.below(3));
    code_.line("store ", value, ", ptr ", variable.text);
    if (random_.oneIn(6)) observe(value);
    add(true);
  }

  /// Block `end` is the exit. Any other may be a target, so loops can have several entries.
  void writeBranch(unsigned block, unsigned end) {
    if (end == 1 || random_.oneIn(5)) return add(false, "  br label %block", block + 1, '\n');
    const IrValue fuel = code_.define({}, "load i32, ptr %fuel");
    const IrValue less = code_.define({}, "sub ", fuel, ", 1");
    code_.line("store ", less, ", ptr %fuel");
    const IrValue isSpent = code_.define({1}, "icmp slt ", less, ", 0");
    code_.line("br ", isSpent, ", label %block", block + 1, ", label %choice", block);
    add(false, "choice", block, ":\n");
    if (random_.oneIn(4)) {
      const IrValue choice = code_.define({8}, "and ", code_.any({8}, 1), ", 15");
      std::string cases;
      for (unsigned number = 0; number < 16; number += 1 + random_.below(3)) {
        cases += concat(" i8 ", number, ", label %block", random_.below(end + 1));
      }
      code_.line("switch ", choice, ", label %block", block + 1, " [", cases, " ]");
    } else {
      const IrValue condition = code_.any({1}, 2);
      code_.line("br ", condition, ", label %block", random_.below(end + 1), ", label %block",
                 block + 1);
    }
    add(false);
  }

  RandomFunction& function_;
  Random random_;
  std::vector<IrValue> variables_;
  Expressions code_{random_, variables_};
  std::string callees_;
  unsigned calleeCount_ = 0;
};

/// Of a float with so many bits of exponent and of fraction. No NaN signals.
uint64_t randomFloat(Random& random, unsigned exponentBits, unsigned fractionBits) {
  const uint64_t top = (uint64_t{1} << exponentBits) - 1;
  const uint64_t exponent = random.among<uint64_t>(
      {0, top, random.below(top), top / 2 - 1 + random.below(4), top / 2 + random.below(16),
       std::min<uint64_t>(top / 2 + random.among({7U, 15U, 30U, 31U, 62U, 63U}), top - 1)});
  uint64_t fraction =
      random.among<uint64_t>({0, random.bits() << 61, random.bits()}) >> (64 - fractionBits);
  if (exponent == top && fraction != 0) fraction = uint64_t{1} << (fractionBits - 1);
  return (random.below(2) << exponentBits | exponent) << fractionBits | fraction;
}

std::string table(std::string_view name, unsigned bytesEach, auto next) {
  constexpr unsigned kBytes = kInputBytes + kRuns * kBytesBetweenRuns;
  std::string text = concat('@', name, " = internal global [", kBytes, " x i8] c\"");
  for (unsigned done = 0; done < kBytes; done += bytesEach) {
    uint64_t bits = next();
    for (unsigned at = 0; at < bytesEach; ++at, bits >>= 8) {
      text += {'\\', "0123456789ABCDEF"[bits >> 4 & 15], "0123456789ABCDEF"[bits & 15]};
    }
  }
  return text + "\", align 64\n";
}

std::string inputTables() {
  Random random(0);
  std::string text = table("integers", 8, [&] {
    const uint64_t ones = ~uint64_t{0} / (~uint64_t{0} >> random.among({0, 32, 48, 56}));
    const uint64_t signs = std::rotr(ones, 1);
    return random.among<uint64_t>({0, ~uint64_t{0}, ones, signs, ~signs, random.bits() & 7 * ones,
                                   random.bits() | signs, random.bits(), random.bits(),
                                   random.bits()});
  });
  text += table("floats16", 2, [&] { return randomFloat(random, 5, 10); });
  text += table("floats32", 4, [&] { return randomFloat(random, 8, 23); });
  return text + table("floats64", 8, [&] { return randomFloat(random, 11, 52); });
}

std::string runner() {
  std::string text =
      "define internal void @run(ptr %function, i64 %seed) noinline {\n"
      "  call void @observe()\n  store i64 0, ptr @hash\n";
  for (unsigned run = 0; run < kRuns; ++run) {
    std::string inputs;
    for (const std::string_view name : {"integers", "floats16", "floats32", "floats64"}) {
      inputs += concat(inputs.empty() ? "" : ", ", "ptr getelementptr (i8, ptr @", name, ", i32 ",
                       run * kBytesBetweenRuns, ')');
    }
    text += concat("  call void %function(", inputs, ")\n");
  }
  return text +
         "  %hash = load i64, ptr @hash\n"
         "  call i32 (ptr, ...) @printf(ptr @format, i64 %seed, i64 %hash)\n  ret void\n}\n";
}

}  // namespace

RandomFunction::RandomFunction(uint64_t seed) : seed(seed) { Writer(*this).write(); }

std::string programOf(std::span<const RandomFunction> functions) {
  std::string text;
  std::string calls;
  for (const RandomFunction& function : functions) {
    for (const RandomFunction::Part& part : function.parts) text += part.text;
    calls += concat("  call void @run(ptr @f", function.seed, ", i64 ", function.seed, ")\n");
  }
  return concat(text, "\ndefine i32 @main() {\n", calls, "  ret i32 0\n}\n", runner(), kRuntime,
                inputTables());
}

}  // namespace lathe::fuzz

// Each mistake gives an error that names its place, and none crashes.

#include <array>
#include <random>

#include "tests/integration/api/api_test.h"

namespace lathe {
namespace {

using testing::HasSubstr;

class Misuse : public ApiTest {
 protected:
  /// The message for what `make` does to `int f(int, double, void*)`.
  std::string errorOf(const std::function<void(Function)>& make) {
    module = jit.createModule();
    make(module.define<int(int, double, void*)>("f"));
    return module.compile().error().message;
  }

  /// The same without the place, for an instruction that would leave the function well formed.
  std::string reasonOf(const std::function<void(Function)>& make) {
    const std::string message = errorOf([&](Function f) {
      make(f);
      f.ret(0);
    });
    return message.substr(message.find("): ") + 3);
  }
};

TEST_F(Misuse, TheFirstMistakeIsKeptWithItsPlace) {
  EXPECT_EQ(errorOf([](Function f) {
              const Block loop = f.block("loop");
              f.jump(loop);
              f.setBlock(loop);
              f.ret(f.parameter(0) * 2 + f.parameter(1));
              f.parameter(9);
            }),
            "in function 'f', block 'loop', instruction 2 (add): the operands differ in type: i32 "
            "and f64");
}

TEST_F(Misuse, WrongTypes) {
  EXPECT_EQ(reasonOf([](Function f) { f.ret(f.parameter(1)); }), "the result must be i32, not f64");
  EXPECT_EQ(reasonOf([](Function f) { f.ret(); }), "the function must return i32");
  EXPECT_EQ(reasonOf([](Function f) { f.parameter(1) & 1; }), "the operator does not take f64");
  EXPECT_EQ(reasonOf([](Function f) { f.parameter(2) * 2; }), "the operator does not take ptr");
  EXPECT_EQ(reasonOf([](Function f) { f.load(Type::I8, f.parameter(0)); }),
            "the address must be ptr, not i32");
  EXPECT_EQ(reasonOf([](Function f) { f.select(f.parameter(0), 1, 2); }),
            "the condition must be bool, not i32");
  EXPECT_EQ(reasonOf([](Function f) { f.set(f.variable(Type::U32), f.parameter(0)); }),
            "the value must be u32, not i32");
  EXPECT_EQ(reasonOf([](Function f) { f.bitcast(Type::F64, f.parameter(0)); }),
            "i32 and f64 differ in size");
  EXPECT_EQ(reasonOf([](Function f) { f.variable(Type::Void); }),
            "a value cannot have the type void");
}

TEST_F(Misuse, LiteralsThatDoNotFit) {
  EXPECT_EQ(reasonOf([](Function f) { f.parameter(0) + 1.5; }),
            "the second operand must be i32, not a float literal");
  EXPECT_EQ(reasonOf([](Function f) { f.ret(3'000'000'000); }),
            "the result must be i32, and 3000000000 is not");
  EXPECT_EQ(reasonOf([](Function f) { f.constant(Type::U8, 1) / -1; }),
            "the second operand must be u8, and -1 is not");
  EXPECT_EQ(reasonOf([](Function f) { f.constant(Type::I64, 1) / UINT64_MAX; }),
            "the second operand must be i64, and 18446744073709551615 is not");
  EXPECT_THAT(reasonOf([](Function f) { f.store(1, f.parameter(2)); }), HasSubstr("has no size"));
}

TEST_F(Misuse, BlocksThatDoNotEndOnce) {
  EXPECT_EQ(errorOf([](Function) {}),
            "in function 'f', block 'entry': the block has no terminator");
  EXPECT_EQ(errorOf([](Function f) { f.jump(f.block()); }),
            "in function 'f', block 1: the block has no terminator");
  EXPECT_EQ(reasonOf([](Function f) { f.ret(1); }), "the block already has its terminator");
  EXPECT_EQ(reasonOf([](Function f) { f.jump(f.currentBlock()); }),
            "nothing may lead back to the entry block");
  EXPECT_EQ(reasonOf([](Function f) {
              const Block next = f.block();
              f.switchOn(f.parameter(0), {{4, next}, {4, next}}, next);
            }),
            "there are two cases for 4");
}

TEST_F(Misuse, AValueThatSomePathMisses) {
  EXPECT_EQ(errorOf([](Function f) {
              const Block then = f.block("then");
              const Block after = f.block("after");
              f.branch(f.parameter(0) > 0, then, after);
              f.setBlock(then);
              const Value doubled = f.parameter(0) * 2;
              f.jump(after);
              f.setBlock(after);
              f.ret(doubled);
            }),
            "in function 'f', block 'after', instruction 1 (return): it uses a value of block "
            "'then', which not every path to here passes; keep the value in a variable");
}

TEST_F(Misuse, HandlesFromElsewhere) {
  Module other = Jit().createModule();
  const Function g = other.define<int(int)>("g");
  EXPECT_EQ(reasonOf([&](Function f) { f.ret(g.parameter(0)); }),
            "the result is a value of another function");
  EXPECT_EQ(reasonOf([&](Function f) { f.ret(Value()); }), "the result was never given a value");
  EXPECT_EQ(reasonOf([&](Function f) { f.jump(g.block()); }),
            "the block is not one of this function");
  EXPECT_EQ(reasonOf([&](Function f) { f.get(g.variable(Type::I8)); }),
            "the variable is not one of this function");
  EXPECT_EQ(reasonOf([&](Function f) { f.call(g, {1}); }), "the symbol is not one of this module");
}

TEST_F(Misuse, WrongCalls) {
  EXPECT_EQ(reasonOf([](Function f) { f.call(f, {1}); }),
            "calling 'f': i32(i32, f64, ptr) takes 3 arguments, not 1");
  EXPECT_EQ(reasonOf([](Function f) { f.call(f, {1, f.parameter(0), nullptr}); }),
            "calling 'f': argument 2 must be f64, not i32");
  EXPECT_EQ(reasonOf([&](Function f) { f.ret(f.call(module.declare<void()>("abort"))); }),
            "the result is the result of a call that returns void");
  EXPECT_EQ(errorOf([&](Function f) { f.ret(f.call(module.declare<int()>("nowhere"))); }),
            "unresolved symbol 'nowhere'");
}

TEST_F(Misuse, NamesThatClash) {
  EXPECT_EQ(errorOf([&](Function) { module.define<int()>("f"); }),
            "defining 'f': it is defined already");
  EXPECT_EQ(errorOf([&](Function) { module.declare<int()>("f"); }),
            "declaring 'f': function 'f' has the signature i32(i32, f64, ptr), not i32()");
  EXPECT_EQ(errorOf([&](Function) { module.bind("f", this); }),
            "binding 'f': the module defines it");
  EXPECT_EQ(errorOf([&](Function) { module.addGlobal("f", nullptr, 1); }),
            "adding the data 'f': the name is taken");
}

TEST_F(Misuse, LookingUpTheWrongThing) {
  module.define<int(int)>("f").ret(0);
  module.addGlobal("g", nullptr, 1);
  const Code& code = compile();
  EXPECT_EQ(code.function<int(unsigned)>("f").error().message,
            "function 'f' has the signature i32(i32), not i32(u32)");
  EXPECT_EQ(code.function<int()>("g").error().message,
            "'g' is not a function with a known signature");
  EXPECT_EQ(code.address("h").error().message, "the code has no external symbol 'h'");
}

TEST_F(Misuse, CallingTextByTheWrongConvention) {
  const auto errorFor = [&](const std::string& header) {
    const auto code = jit.parse("define " + header + " {\nG_RETURN 0\n}").compile();
    return code->function<bool(uint8_t)>("f").error().message;
  };
  EXPECT_EQ(errorFor("i1 zeroext @f(i8)"), "");
  EXPECT_EQ(errorFor("i1 @f(i8)"), "function 'f' has the signature i1(i8), not bool(u8)");
  EXPECT_THAT(errorFor("i1 zeroext @f(i8 signext)"), HasSubstr("i1 zeroext(i8 signext)"));
  EXPECT_THAT(errorFor("fastcc i1 zeroext @f(i8)"), HasSubstr("fastcc"));
  EXPECT_THAT(errorFor("i1 zeroext @f(i8, ...)"), HasSubstr("(i8, ...)"));
}

TEST_F(Misuse, BadTextAndTargets) {
  const Failure failure = jit.parse("define void @f() {\n  G_FOO\n}").compile().error();
  EXPECT_THAT(failure.message, testing::StartsWith("2:3: "));
  EXPECT_EQ(failure.line, 2);
  EXPECT_EQ(failure.column, 3);
  EXPECT_THAT(jit.createModule("mips").emitObject().error().message, HasSubstr("'mips'"));
}

TEST_F(Misuse, AddressesThatOnlyTextCanTake) {
  module = jit.parse("declare thread_local global @own");
  module.define<void()>("f").addressOf(module.bind("own", this));
  EXPECT_THAT(module.check().value().message, HasSubstr("address of a thread-local variable"));
  module = jit.createModule("gfx942");
  module.define<void()>("f").stackSlot(8);
  EXPECT_THAT(module.check().value().message, HasSubstr("only MIR text can have stack slots"));
}

TEST_F(Misuse, GoingOnAfterCompiling) {
  const Function f = module.define<int()>("f");
  f.ret(1);
  const Code code = valueOf(module.compile());
  f.setBlock(f.block());
  EXPECT_THAT(module.check().value().message, HasSubstr("the function is finished"));
  EXPECT_EQ(valueOf(code.function<int()>("f"))(), 1);

  module = jit.createModule();
  EXPECT_TRUE(module.compile());
  EXPECT_EQ(module.compile().error().message, "the module has been compiled already");
}

TEST_F(Misuse, ALookupInCodeThatFailedToCompileGivesTheCause) {
  const Expected<Code> code = jit.parse("define void @f() {\n  G_NOTHING\n}").compile();
  ASSERT_THAT(code.error().message, testing::HasSubstr("G_NOTHING"));
  for (const Failure& failure : {code->function<void()>("f").error(), code->address("f").error()}) {
    EXPECT_EQ(failure.message, code.error().message);
    EXPECT_EQ(failure.line, 2);
  }
}

TEST_F(Misuse, NullHandles) {
  Module none;
  const Function f = none.define<int(int)>("f");
  f.ret(f.parameter(0) + f.variable(Type::I32));
  const Expected<Code> code = none.compile();
  EXPECT_EQ(code.error().message, "the module is null");
  EXPECT_EQ(Code().function<int()>("f").error().message, "the code is null");
  EXPECT_EQ(Module(latheModuleCreate(nullptr, nullptr)).check().value().message, "the JIT is null");
  latheModuleDefine(module.handle(), "f", nullptr);
  EXPECT_EQ(module.check().value().message, "defining 'f': the signature is null");

  LatheJit* const future = latheJitCreate(uint64_t{1} << 40);
  EXPECT_THAT(Module(latheModuleCreate(future, nullptr)).check().value().message,
              HasSubstr("unknown flags"));
  latheJitFree(future);
}

/// Takes random steps, most of which make sense.
class Monkey {
 public:
  Monkey(Module& module, unsigned seed) : random_(seed), f_(module.define<int(int)>("f")) {}

  void play() {
    for (Block& block : blocks_) block = f_.block();
    for (Variable& variable : variables_) variable = f_.variable(anyType());
    for (const Block block : blocks_) {
      fillBlock();
      f_.setBlock(block);
    }
    f_.ret(any(Type::I32));
  }

 private:
  auto pick(const auto& items) { return items[random_() % items.size()]; }
  bool oneIn(unsigned count) { return random_() % count == 0; }
  Type anyType() { return Type(1 + random_() % LATHE_U64); }

  Value any(Type type) {
    if (oneIn(4)) return f_.convert(type, pick(std::array<int64_t, 5>{0, 1, -1, 64, INT64_MIN}));
    if (oneIn(60)) return f_.convert(type, pick(values_));
    const Value value = oneIn(2) ? f_.get(pick(variables_)) : values_.back();
    return oneIn(400) ? value : f_.convert(type, value);
  }

  void fillBlock() {
    values_.push_back(f_.parameter(0));
    while (!oneIn(4)) {
      const Type type = Type(LATHE_I8 + random_() % (LATHE_U64 - LATHE_BOOL));
      const Value lhs = any(type);
      values_.push_back(f_.binary(Op(random_() % LATHE_NEG), lhs, any(type)));
      const Variable variable = pick(variables_);
      f_.set(variable, any(f_.get(variable).type()));
    }
    const std::array targets = {pick(blocks_), pick(blocks_), pick(blocks_)};
    if (oneIn(4)) return f_.jump(targets[0]);
    if (!oneIn(4)) return f_.branch(any(Type::Bool), targets[0], targets[1]);
    f_.switchOn(any(Type::I16), {{0, targets[0]}, {-1, targets[1]}}, targets[2]);
  }

  std::mt19937 random_;
  Function f_;
  std::array<Block, 5> blocks_;
  std::array<Variable, 3> variables_;
  std::vector<Value> values_;
};

TEST_F(Misuse, RandomFunctionsCompileOrNameTheirMistake) {
  constexpr unsigned kFunctions = 1000;
  unsigned compiled = 0;
  for (unsigned seed = 0; seed < kFunctions; ++seed) {
    module = jit.createModule();
    Monkey(module, seed).play();
    const Expected<Code> code = module.compile();
    compiled += code ? 1 : 0;
    if (code) continue;
    ASSERT_THAT(code.error().message, testing::StartsWith("in function 'f', block ")) << seed;
  }
  EXPECT_GT(compiled, kFunctions / 4);
  EXPECT_LT(compiled, kFunctions);
}

}  // namespace
}  // namespace lathe

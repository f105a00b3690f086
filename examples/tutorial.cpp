// The code of docs/embedding.md.

#include <array>
#include <cstdio>

#include <lathe/jit.h>

namespace {

int report(const lathe::Failure& failure) {
  std::fprintf(stderr, "%s\n", failure.message.c_str());
  return 1;
}

int firstFunction(const lathe::Jit& jit) {
  lathe::Module module = jit.createModule();
  const lathe::Function f = module.define<int(int, int)>("multiplyAndAdd");
  f.ret(f.parameter(0) * f.parameter(1) + 1);

  const lathe::Expected<lathe::Code> code = module.compile();
  if (!code) return report(code.error());
  const auto multiplyAndAdd = code->function<int(int, int)>("multiplyAndAdd");
  if (!multiplyAndAdd) return report(multiplyAndAdd.error());
  std::printf("%d\n", (*multiplyAndAdd)(6, 7));  // 43
  return 0;
}

void defineSum(lathe::Module& module) {
  const lathe::Function f = module.define<double(const double*, size_t)>("sum");
  const lathe::Variable total = f.variable(lathe::Type::F64);
  const lathe::Variable index = f.variable(lathe::Type::U64);
  const lathe::Block test = f.block("test");
  const lathe::Block body = f.block("body");
  const lathe::Block done = f.block("done");
  f.jump(test);

  f.setBlock(test);
  f.branch(index < f.parameter(1), body, done);

  f.setBlock(body);
  f.set(total, total + f.load(lathe::Type::F64, f.parameter(0) + index * 8));
  f.set(index, index + 1);
  f.jump(test);

  f.setBlock(done);
  f.ret(total);
}

double half(double number) { return number / 2; }

int loopsAndCalls(const lathe::Jit& jit) {
  lathe::Module module = jit.createModule();
  defineSum(module);

  std::array<double, 3> prices = {1.5, 2.5, 3};
  const lathe::Symbol data = module.bind("prices", prices.data());
  const lathe::Symbol halve = module.bind("half", &half);
  const lathe::Symbol sum = module.declare<double(const double*, size_t)>("sum");
  const lathe::Symbol print = module.declare<int(const char*, ...)>("printf");

  const lathe::Function f = module.define<void()>("show");
  const lathe::Value total = f.call(sum, {f.addressOf(data), prices.size()});
  f.call(print, {f.addressOf(module.addString("%g\n")), f.call(halve, {total})});
  f.ret();

  const auto code = module.compile();
  if (!code) return report(code.error());
  (*code->function<void()>("show"))();  // 3.5
  return 0;
}

int fromText(const lathe::Jit& jit) {
  lathe::Module module = jit.parse(R"(
    define i64 @square(i64 %x) {
      %y = G_MUL %x, %x
      G_RETURN %y
    })");
  const auto code = module.compile();
  if (!code) return report(code.error());
  std::printf("%ld\n", (*code->function<long(long)>("square"))(12));  // 144
  return 0;
}

void mistake(const lathe::Jit& jit) {
  lathe::Module module = jit.createModule();
  const lathe::Function f = module.define<int(int, double)>("mixed");
  f.ret(f.parameter(0) + f.parameter(1));
  std::puts(module.compile().error().message.c_str());
}

}  // namespace

int main() {
  const lathe::Jit jit;
  if (firstFunction(jit) != 0 || loopsAndCalls(jit) != 0 || fromText(jit) != 0) return 1;
  mistake(jit);
}

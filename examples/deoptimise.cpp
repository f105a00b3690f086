// A deoptimisation exit. The compiled factorial bets that its product fits in 32 bits. Where the
// bet fails, a stack map hands the loop's state to an interpreter, whose answer the function
// returns.

#include <cinttypes>
#include <cstdio>

#include <lathe/runtime.h>

namespace {

using Factorial = int64_t(int32_t);

int64_t interpret(int64_t product, int64_t step, int64_t last) {
  for (; step <= last; ++step) product *= step;
  return product;
}

void defineFactorial(lathe::Module& module) {
  const lathe::Function f = module.define<Factorial>("factorial");
  const lathe::Value last = f.parameter(0);
  const lathe::Variable product = f.variable(lathe::Type::I32);
  const lathe::Variable step = f.variable(lathe::Type::I32);
  const lathe::Block test = f.block("test");
  const lathe::Block multiply = f.block("multiply");
  const lathe::Block fits = f.block("fits");
  const lathe::Block exit = f.block("exit");
  const lathe::Block done = f.block("done");
  f.set(product, 1);
  f.set(step, 1);
  f.jump(test);

  f.setBlock(test);
  f.branch(step <= last, multiply, done);

  f.setBlock(multiply);
  const lathe::Value wide =
      f.convert(lathe::Type::I64, product) * f.convert(lathe::Type::I64, step);
  f.branch(wide > INT32_MAX, exit, fits, 0.001);

  f.setBlock(fits);
  f.set(product, f.convert(lathe::Type::I32, wide));
  f.set(step, step + 1);
  f.jump(test);

  f.setBlock(exit);
  lathe::stackMap(f, 1, 16, {product, step, last});
  f.trap();

  f.setBlock(done);
  f.ret(f.convert(lathe::Type::I64, product));
}

int report(const lathe::Failure& failure) {
  std::fprintf(stderr, "%s\n", failure.message.c_str());
  return 1;
}

}  // namespace

int main() {
  const lathe::Jit jit;
  lathe::Module module = jit.createModule();
  defineFactorial(module);
  const lathe::Expected<lathe::Code> code = module.compile();
  if (!code) return report(code.error());

  const auto deoptimise = [](lathe::Frame frame) {
    std::printf("left the compiled code at step %" PRIu64 ", with %" PRIu64 "\n", frame.value(1),
                frame.value(0));
    frame.returnFromFunction(interpret(frame.value(0), frame.value(1), frame.value(2)));
  };
  if (const auto failure = lathe::sitesOf(*code).front().patchHandler(deoptimise))
    return report(*failure);

  Factorial* const factorial = *code->function<Factorial>("factorial");
  for (const int number : {10, 20}) std::printf("%d! = %" PRId64 "\n", number, factorial(number));
}

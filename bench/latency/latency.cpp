// Times one function of ten instructions from its builder to a callable pointer, by each way that
// there is. The ways take turns in each round, and each time is the least of the rounds. Then
// it times what should cost the same however many modules are alive.

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <random>
#include <span>

#include <lathe/jit.h>
#include <lathe/orc.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/TargetSelect.h>

namespace {

namespace orc = llvm::orc;
using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;
using Subject = uint64_t(uint64_t, uint64_t);
using llvm::Instruction;

constexpr unsigned kBatch = 200;

struct Step {
  lathe::Op op;
  Instruction::BinaryOps llvmOp;
};

/// Each takes the last two values, and a return is the tenth instruction.
constexpr std::array<Step, 9> kSteps = {{{lathe::Op::Add, Instruction::Add},
                                         {lathe::Op::Mul, Instruction::Mul},
                                         {lathe::Op::Xor, Instruction::Xor},
                                         {lathe::Op::Sub, Instruction::Sub},
                                         {lathe::Op::Mul, Instruction::Mul},
                                         {lathe::Op::Or, Instruction::Or},
                                         {lathe::Op::Add, Instruction::Add},
                                         {lathe::Op::And, Instruction::And},
                                         {lathe::Op::Mul, Instruction::Mul}}};

[[noreturn]] void stop(const std::string& reason) {
  std::fprintf(stderr, "lathe-latency: %s\n", reason.c_str());
  std::exit(1);
}

class Way {
 public:
  virtual ~Way() = default;
  virtual Subject* compile(const std::string& name) = 0;
  virtual void freeAll() = 0;
};

class BuilderWay final : public Way {
 public:
  Subject* compile(const std::string& name) override {
    lathe::Module module = jit_.createModule();
    const lathe::Function f = module.define<Subject>(name);
    lathe::Value older = f.parameter(0);
    lathe::Value newer = f.parameter(1);
    for (const Step& step : kSteps) older = std::exchange(newer, f.binary(step.op, older, newer));
    f.ret(newer);
    lathe::Expected<lathe::Code> code = module.compile();
    if (!code) stop(code.error().message);
    return *codes_.emplace_back(std::move(*code)).function<Subject>(name);
  }

  void freeAll() override { codes_.clear(); }

 private:
  lathe::Jit jit_;
  std::vector<lathe::Code> codes_;
};

class OrcWay final : public Way {
 public:
  enum class Compiler : uint8_t { Llvm, Lathe, LatheLinkGraph };

  explicit OrcWay(Compiler compiler) {
    auto machine = orExit_(orc::JITTargetMachineBuilder::detectHost());
    orc::LLJITBuilder builder;
    builder.setJITTargetMachineBuilder(machine.setCodeGenOptLevel(llvm::CodeGenOptLevel::None));
    if (compiler != Compiler::Llvm) lathe::configure(builder);
    jit_ = orExit_(builder.create());
    if (compiler == Compiler::LatheLinkGraph) layer_.emplace(jit_->getObjLinkingLayer(), machine);
    tracker_ = jit_->getMainJITDylib().createResourceTracker();
  }

  Subject* compile(const std::string& name) override {
    auto module = std::make_unique<llvm::Module>(name, *context_);
    llvm::IRBuilder<> builder(*context_);
    llvm::Type* const word = builder.getInt64Ty();
    auto* const f = llvm::Function::Create(llvm::FunctionType::get(word, {word, word}, false),
                                           llvm::Function::ExternalLinkage, name, *module);
    builder.SetInsertPoint(llvm::BasicBlock::Create(*context_, "", f));
    llvm::Value* older = f->getArg(0);
    llvm::Value* newer = f->getArg(1);
    for (const Step& step : kSteps) {
      older = std::exchange(newer, builder.CreateBinOp(step.llvmOp, older, newer));
    }
    builder.CreateRet(newer);
    orc::ThreadSafeModule source(std::move(module), contextOwner_);
    orExit_(layer_ ? layer_->add(tracker_, std::move(source))
                   : jit_->addIRModule(tracker_, std::move(source)));
    return orExit_(jit_->lookup(name)).toPtr<Subject>();
  }

  void freeAll() override {
    orExit_(tracker_->remove());
    tracker_ = jit_->getMainJITDylib().createResourceTracker();
  }

 private:
  llvm::ExitOnError orExit_;
  /// All modules share one context, which spares LLVM the making of one for each.
  llvm::LLVMContext* context_ = new llvm::LLVMContext();
  orc::ThreadSafeContext contextOwner_{std::unique_ptr<llvm::LLVMContext>(context_)};
  std::unique_ptr<orc::LLJIT> jit_;
  std::optional<lathe::LinkGraphLayer> layer_;
  orc::ResourceTrackerSP tracker_;
};

struct Row {
  const char* name;
  std::unique_ptr<Way> way;
  Microseconds compiling = Microseconds::max();
  Microseconds freeing = Microseconds::max();
};

/// Returns a sum of what the functions gave, which every way must agree on.
uint64_t runBatch(Row& row) {
  std::array<Subject*, kBatch> functions;
  const Clock::time_point start = Clock::now();
  for (unsigned at = 0; at < kBatch; ++at)
    functions[at] = row.way->compile("f" + std::to_string(at));
  row.compiling = std::min(row.compiling, Microseconds(Clock::now() - start) / kBatch);

  uint64_t sum = 0;
  for (unsigned at = 0; at < kBatch; ++at) sum += functions[at](at, 0x9e3779b97f4a7c15);
  const Clock::time_point called = Clock::now();
  row.way->freeAll();
  row.freeing = std::min(row.freeing, Microseconds(Clock::now() - called) / kBatch);
  return sum;
}

void compareWays(unsigned rounds) {
  using enum OrcWay::Compiler;
  std::array<Row, 4> rows = {{{"LLJIT, LLVM -O0", std::make_unique<OrcWay>(Llvm)},
                              {"LLJIT, lathe::configure", std::make_unique<OrcWay>(Lathe)},
                              {"lathe::LinkGraphLayer", std::make_unique<OrcWay>(LatheLinkGraph)},
                              {"lathe::Jit", std::make_unique<BuilderWay>()}}};
  for (unsigned round = 0; round < rounds; ++round) {
    const uint64_t expected = runBatch(rows[0]);
    for (Row& row : std::span(rows).subspan(1)) {
      if (runBatch(row) != expected) stop(std::string(row.name) + " gives another result");
    }
  }
  std::printf("%-24s %12s %10s %10s\n", "", "compile, us", "speed-up", "free, us");
  for (const Row& row : rows) {
    std::printf("%-24s %12.1f %10.1f %10.1f\n", row.name, row.compiling.count(),
                rows[0].compiling / row.compiling, row.freeing.count());
  }
}

long residentKibibytes() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE) / 1024;
}

void churn(unsigned cycles) {
  BuilderWay way;
  const auto cycle = [&](unsigned count) {
    for (unsigned at = 0; at < count; ++at) {
      way.compile("f")(at, at);
      way.freeAll();
    }
  };
  cycle(kBatch);
  const long before = residentKibibytes();
  const Clock::time_point start = Clock::now();
  cycle(cycles);
  const Microseconds each = Microseconds(Clock::now() - start) / cycles;
  std::printf("\n%u times compile, call and free: %.1f us each; resident memory grew by %ld KiB\n",
              cycles, each.count(), residentKibibytes() - before);
}

[[gnu::noinline]] void throwNumber() { throw 1; }

/// Modules with a variable, whose function calls `throwNumber`.
class CodeCache {
 public:
  static constexpr std::array kTasks = {"throw in the host", "throw through a module",
                                        "load one and free one"};
  using Times = std::array<Microseconds, kTasks.size()>;

  Times timeBeside(size_t count, unsigned rounds) {
    while (live_.size() < count) live_.push_back(make());
    const auto relay = *live_[count / 2].function<void()>("f");
    return {leastOf(rounds, [] { catchFrom(throwNumber); }),
            leastOf(rounds, [&] { catchFrom(relay); }),
            leastOf(rounds, [&] { live_[random_() % count] = make(); })};
  }

 private:
  static void catchFrom(void (*thrower)()) {
    try {
      thrower();
    } catch (int) {
      return;
    }
    stop("nothing was thrown");
  }

  static Microseconds leastOf(unsigned rounds, const auto& task) {
    Microseconds least = Microseconds::max();
    for (unsigned round = 0; round < rounds; ++round) {
      const Clock::time_point start = Clock::now();
      for (unsigned at = 0; at < kBatch; ++at) task();
      least = std::min(least, Microseconds(Clock::now() - start) / kBatch);
    }
    return least;
  }

  lathe::Code make() const {
    lathe::Module module = jit_.createModule();
    const lathe::Function f = module.define<void()>("f");
    f.call(module.bind("throwNumber", &throwNumber));
    f.store(f.constant(lathe::Type::I64, 1), f.addressOf(module.addGlobal("", nullptr, 8)));
    f.ret();
    lathe::Expected<lathe::Code> code = module.compile();
    if (!code) stop(code.error().message);
    return std::move(*code);
  }

  lathe::Jit jit_;
  std::vector<lathe::Code> live_;
  std::minstd_rand random_{std::random_device()()};
};

void compareCrowds(unsigned rounds, unsigned many) {
  constexpr unsigned kFew = 10;
  CodeCache cache;
  const CodeCache::Times alone = cache.timeBeside(kFew, rounds);
  const CodeCache::Times crowded = cache.timeBeside(std::max(many, kFew), rounds);
  std::printf("%-24s %12u %10u %10s\n", "us, with modules alive", kFew, std::max(many, kFew),
              "ratio");
  for (size_t task = 0; task < alone.size(); ++task) {
    std::printf("%-24s %12.1f %10.1f %10.2f\n", CodeCache::kTasks[task], alone[task].count(),
                crowded[task].count(), crowded[task] / alone[task]);
  }
  std::putchar('\n');
}

}  // namespace

int main(int argc, char** argv) {
  unsigned rounds = 20;
  unsigned cycles = 1'000'000;
  const auto read = [&](int at, unsigned& number) {
    return at >= argc || (!llvm::StringRef(argv[at]).getAsInteger(10, number) && number != 0);
  };
  if (argc > 3 || !read(1, rounds) || !read(2, cycles)) {
    stop("usage: lathe-latency [ROUNDS [CYCLES]]");
  }
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  // First, since ORC's modules leave libgcc taking a lock for every frame.
  compareCrowds(rounds, cycles / 10);
  compareWays(rounds);
  churn(cycles);
}

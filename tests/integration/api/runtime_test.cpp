// <lathe/runtime.h>. This file is also built for AArch64, where there is no gmock.

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <fstream>
#include <numeric>
#include <thread>

#include <gtest/gtest.h>
#include <lathe/runtime.h>

namespace lathe {
namespace {

/// More than either CPU has registers.
constexpr size_t kMany = 40;

long twice(long number) { return 2 * number; }
long negated(long number) { return -number; }

const void* addressOf(long (*function)(long)) { return reinterpret_cast<const void*>(function); }

class Runtime : public testing::TestWithParam<OptLevel> {
 protected:
  Runtime() { std::iota(numbers.begin(), numbers.end(), 100); }

  template <typename F>
  F* compile() {
    Expected<Code> compiled = module.compile();
    if (!compiled) throw std::logic_error(compiled.error().message);
    code = std::move(*compiled);
    return *code.function<F>("f");
  }

  Site site() const { return sitesOf(code).at(0); }

  static std::vector<Operand> loadAll(Function f, Type type) {
    std::vector<Operand> values;
    values.reserve(kMany);
    for (size_t index = 0; index < kMany; ++index)
      values.emplace_back(f.load(type, f.parameter(0), 8 * index));
    return values;
  }

  static Value sumOf(Value start, const std::vector<Operand>& values) {
    return std::accumulate(values.begin(), values.end(), start,
                           [](Value sum, Operand value) { return sum + value; });
  }

  long total() const { return std::accumulate(numbers.begin(), numbers.end(), 0L); }

  Jit jit{{.optLevel = GetParam(), .verify = true}};
  Module module = jit.createModule();
  Code code;
  std::array<long, kMany> numbers{};
};

TEST_P(Runtime, AStoppedFrameShowsItsValuesUnderPressureAndGoesOn) {
  const Function f = module.define<long(long*)>("f");
  const std::vector<Operand> integers = loadAll(f, Type::I64);
  const std::vector<Operand> floats = loadAll(f, Type::F64);
  const Value slot = f.stackSlot(8);
  f.store(integers[3], slot);
  std::vector<Operand> recorded = integers;
  recorded.insert(recorded.end(), floats.begin(), floats.end());
  recorded.insert(recorded.end(),
                  {slot, f.constant(Type::I64, -5), f.constant(Type::I64, 0x123456789a)});
  stackMap(f, 7, 16, recorded);
  Value sum = sumOf(f.load(Type::I64, slot), integers);
  for (const Operand& number : floats) sum = sum + f.bitcast(Type::I64, number);
  f.ret(sum);
  auto* const function = compile<long(long*)>();

  ASSERT_EQ(site().id, 7U);
  ASSERT_EQ(site().valueCount, recorded.size());
  size_t inMemory = 0;
  for (size_t index = 0; index < 2 * kMany; ++index)
    inMemory += site().placeOf(index).kind == LATHE_IN_MEMORY ? 1 : 0;
  EXPECT_GT(inMemory, 0U);

  int stops = 0;
  const auto handler = [&](Frame frame) {
    ++stops;
    for (size_t index = 0; index < 2 * kMany; ++index)
      EXPECT_EQ(frame.value(index), 100 + index % kMany);
    EXPECT_EQ(*std::bit_cast<const long*>(frame.value(2 * kMany)), 103);
    EXPECT_EQ(frame.value(2 * kMany + 1), static_cast<uint64_t>(-5));
    EXPECT_EQ(frame.value(2 * kMany + 2), 0x123456789aU);
  };
  ASSERT_FALSE(site().patchHandler(handler));
  EXPECT_EQ(function(numbers.data()), 2 * total() + 103);
  EXPECT_EQ(function(numbers.data()), 2 * total() + 103);
  EXPECT_EQ(stops, 1);
}

TEST_P(Runtime, AnAnyRegisterPatchPointKeepsEveryOtherRegister) {
  const Function f = module.define<long(long*)>("f");
  const std::vector<Operand> values = loadAll(f, Type::I64);
  const Value result = patchPoint<long(long, long)>(f, {.id = 1, .isAnyRegister = true},
                                                    {values[5], values[30]}, {values[9]});
  f.ret(sumOf(result, values));
  auto* const function = compile<long(long*)>();

  EXPECT_EQ(site().placeOfResult().kind, LATHE_IN_REGISTER);
  EXPECT_EQ(site().placeOf(0).kind, LATHE_IN_REGISTER);
  EXPECT_EQ(site().placeOf(1).kind, LATHE_IN_REGISTER);
  const auto handler = [](Frame frame) {
    frame.setResult(frame.value(0) * frame.value(1) + frame.value(2));
  };
  ASSERT_FALSE(site().patchHandler(handler));
  EXPECT_EQ(function(numbers.data()), total() + 105 * 130 + 109);
}

TEST_P(Runtime, LeavingAFrameRestoresTheCallersRegisters) {
  const Function inner = module.define<long(long*)>("inner");
  const std::vector<Operand> own = loadAll(inner, Type::I64);
  stackMap(inner, 1, 16, own);
  inner.ret(sumOf(inner.constant(Type::I64, 0), own));
  const Function f = module.define<long(long*)>("f");
  const std::vector<Operand> values = loadAll(f, Type::I64);
  f.ret(sumOf(f.call(inner, {f.parameter(0)}), values));
  auto* const function = compile<long(long*)>();

  const auto handler = [](Frame frame) { frame.returnFromFunction(frame.value(2)); };
  ASSERT_FALSE(site().patchHandler(handler));
  EXPECT_EQ(function(numbers.data()), total() + 102);
}

TEST_P(Runtime, APatchPointIsRewrittenWhileAnotherThreadRunsOnItsPage) {
  const Function f = module.define<long(long)>("f");
  f.ret(patchPoint<long(long)>(f, {.target = addressOf(twice)}, {f.parameter(0)}) + 1);
  const Function other = module.define<long(long)>("other");
  other.ret(other.parameter(0) + 1);
  auto* const function = compile<long(long)>();
  EXPECT_EQ(function(4), 9);

  std::atomic<bool> isDone = false;
  std::thread runner([&, next = *code.function<long(long)>("other")] {
    for (long count = 0; !isDone; ++count) ASSERT_EQ(next(count), count + 1);
  });
  for (int round = 0; round < 50; ++round) {
    EXPECT_FALSE(site().patchCall(addressOf(round % 2 == 0 ? negated : twice)));
    EXPECT_EQ(function(4), round % 2 == 0 ? -3 : 9);
  }
  isDone = true;
  runner.join();

  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) EXPECT_EQ(line.find(" rwx"), line.npos) << line;
}

TEST_P(Runtime, APatchThatDoesNotFitIsRefused) {
  const Function f = module.define<long(long)>("f");
  stackMap(f, 1, 4, {});
  f.ret(f.parameter(0));
  auto* const function = compile<long(long)>();
  const std::optional<Failure> failure = site().patchCall(addressOf(twice));
  ASSERT_TRUE(failure);
  EXPECT_NE(failure->message.find("4 bytes is too small"), std::string::npos) << failure->message;
  EXPECT_EQ(function(6), 6);
}

/// Subtracts the third operand from the first, which is tied to the second.
size_t emitSubtraction(void* /*context*/, const LathePlace* places, size_t /*count*/,
                       uint8_t* bytes, size_t capacity) {
  const uint32_t to = places[0].reg;
  const uint32_t from = places[2].reg;
#ifdef __x86_64__
  constexpr size_t kSize = 3;
  const uint32_t word =
      (0x48 | from / 8 << 2 | to / 8) | 0x29 << 8 | (0xc0 | from % 8 << 3 | to % 8) << 16;
#else
  constexpr size_t kSize = 4;
  const uint32_t word = 0xcb000000 | from << 16 | to << 5 | to;
#endif
  if (capacity >= kSize) std::memcpy(bytes, &word, kSize);
  return kSize;
}

TEST_P(Runtime, InlineCodeGetsItsOperandsRegisters) {
  const Function f = module.define<long(long*)>("f");
  const std::vector<Operand> values = loadAll(f, Type::I64);
  const std::vector<Value> results =
      inlineCode(f, "=r,0,r,~{cc}", emitSubtraction, nullptr, {Type::I64}, {values[33], values[1]});
  f.ret(sumOf(results[0], values));
  EXPECT_EQ(compile<long(long*)>()(numbers.data()), total() + 32);
}

TEST_P(Runtime, AnOveralignedSlotHasALifetimeToo) {
  const Function f = module.define<long(long)>("f");
  const Value slot = f.stackSlot(64, 64);
  startLifetime(slot);
  f.store(f.parameter(0), slot, 56);
  const Value loaded = f.load(Type::I64, slot, 56);
  endLifetime(slot);
  f.ret(loaded);
  EXPECT_EQ(compile<long(long)>()(42), 42);
}

TEST_P(Runtime, SlotsShareMemoryOnlyIfNeverAliveTogether) {
  const Function f = module.define<void(long*)>("f");
  const std::array slots = {f.stackSlot(64), f.stackSlot(64), f.stackSlot(64)};
  startLifetime(slots[0]);
  for (size_t index = 0; index < slots.size(); ++index) {
    if (index > 0) startLifetime(slots[index]);
    f.store(slots[index], f.parameter(0), 8 * index);
    if (index > 0) endLifetime(slots[index]);
  }
  endLifetime(slots[0]);
  f.ret();
  compile<void(long*)>()(numbers.data());
  EXPECT_NE(numbers[0], numbers[1]);
  EXPECT_NE(numbers[0], numbers[2]);
  if (GetParam() == OptLevel::O2) EXPECT_EQ(numbers[1], numbers[2]);
}

INSTANTIATE_TEST_SUITE_P(Levels, Runtime, testing::Values(OptLevel::O0, OptLevel::O2),
                         [](const auto& info) { return info.param == OptLevel::O0 ? "O0" : "O2"; });

}  // namespace
}  // namespace lathe

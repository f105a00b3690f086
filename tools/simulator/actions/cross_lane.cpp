// The instructions that move values between lanes, and between lanes and scalar registers.

#include "tools/simulator/action.h"
#include "tools/simulator/operation.h"

namespace lathe::tools::gpu {
namespace {

/// These ignore EXEC, but for finding the first lane.
Action singleLaneAction(const Statement& statement) {
  const Operand result = statement.operand(0);
  const Operand source = statement.operand(1).as(kU32);
  if (statement.mnemonic == "v_readfirstlane_b32") {
    return [=](Wave& wave) {
      const uint64_t exec = wave.exec();
      wave.write(result, wave.vector(source.index)[exec == 0 ? 0 : trailingZeros(exec)]);
    };
  }
  const Operand which = statement.operand(2).as(kU32);
  return [=, reads = statement.mnemonic == "v_readlane_b32"](Wave& wave) {
    const unsigned lane = wave.read(which) % wave.lanes();
    if (reads) return wave.write(result, wave.vector(source.index)[lane]);
    wave.vector(result.index)[lane] = wave.read(source);
  };
}

Action permuteRowsAction(Statement& statement) {
  const Operand result = statement.operand(0);
  const Operand source = statement.operand(1);
  const Operand low = statement.operand(2).as(kU32);
  const Operand high = statement.operand(3).as(kU32);
  const unsigned options = statement.takeBits("op_sel").value_or(0);
  const bool readsInactiveLanes = options & 1;
  const bool fillsWithZero = options & 2;
  const unsigned otherRow = statement.mnemonic == "v_permlanex16_b32" ? 16 : 0;
  return [=](Wave& wave) {
    const uint64_t selectors = (wave.read(low) & UINT32_MAX) | wave.read(high) << 32;
    const uint64_t exec = wave.exec();
    Lanes values;
    wave.read(source, values);
    uint32_t* target = wave.vector(result.index);
    for (const unsigned lane : LanesIn(exec)) {
      const unsigned from = ((lane & 48) ^ otherRow) | (selectors >> 4 * (lane % 16) & 15);
      const bool hasSource = readsInactiveLanes || exec >> from & 1;
      if (hasSource || fillsWithZero) target[lane] = hasSource ? values[from] : 0;
    }
  };
}

Action swapHalvesAction(const Statement& statement) {
  return [result = statement.operand(0), source = statement.operand(1)](Wave& wave) {
    if (wave.lanes() == 32) return;
    Lanes values;
    wave.read(source, values);
    uint32_t* target = wave.vector(result.index);
    for (const unsigned lane : LanesIn(wave.exec())) target[lane] = values[lane ^ 32];
  };
}

/// The odd rows of the first register change places with the even rows of the second.
Action swapRowsAction(Statement& statement) {
  const unsigned row = statement.mnemonic == "v_permlane16_swap_b32" ? 16 : 32;
  statement.take("fi");
  statement.take("bound_ctrl");
  return [=, first = statement.operand(0), second = statement.operand(1)](Wave& wave) {
    Lanes firsts;
    Lanes seconds;
    wave.read(first, firsts);
    wave.read(second, seconds);
    for (const unsigned lane : LanesIn(wave.exec())) {
      const bool isOdd = lane & row;
      wave.vector((isOdd ? first : second).index)[lane] = (isOdd ? seconds : firsts)[lane ^ row];
    }
  };
}

unsigned swizzled(unsigned lane, unsigned pattern) {
  if (pattern >= 0xe000) {
    const unsigned mask = pattern & 31;
    const unsigned turned = reversed(lane & 31, 5) >> __builtin_popcount(mask);
    return (lane & 32) | turned | (lane & mask);
  }
  if (pattern >= 0xc000) {
    const unsigned mask = (pattern & 31) | 32;
    const unsigned count = pattern >> 5 & 31;
    return (lane & mask) | ((pattern & 0x400 ? lane - count : lane + count) & 31 & ~mask);
  }
  if (pattern >= 0x8000) return (lane & ~3U) | (pattern >> 2 * (lane & 3) & 3);
  return (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
}

/// These go through the LDS unit, though not through its memory. An inactive lane gives zero.
Action crossbarAction(Statement& statement, const Model& model) {
  const bool swizzles = statement.mnemonic == "ds_swizzle_b32";
  const bool pushes = statement.mnemonic == "ds_permute_b32";
  const Operand result = statement.operand(0);
  const Operand address = statement.operand(1);
  const Operand source = statement.operands.back();
  const unsigned offset = statement.immediate();
  // RDNA permutes each half of a wave of 64 on its own.
  const unsigned reach = model.isRdna() ? 31 : 63;
  statement.take("offset");
  return [=](Wave& wave) {
    const uint64_t exec = wave.exec();
    const uint32_t* addresses = wave.vector(address.index);
    const uint32_t* values = wave.vector(source.index);
    Lanes moved = {};
    for (const unsigned lane : LanesIn(exec)) {
      const unsigned other = swizzles ? swizzled(lane, offset)
                                      : (lane & ~reach) | ((addresses[lane] + offset) / 4 & reach);
      if (exec >> other & 1) moved[pushes ? other : lane] = values[pushes ? lane : other];
    }
    wave.scoreboard.issue(kLdsAccess, result);
    uint32_t* target = wave.loadTarget(result.index);
    for (const unsigned lane : LanesIn(exec)) target[lane] = moved[lane];
  };
}

}  // namespace

Action crossLaneAction(Statement& statement, const Model& model) {
  const std::string& name = statement.mnemonic;
  if (isOneOf(name, "v_{read,readfirst,write}lane_b32")) return singleLaneAction(statement);
  if (isOneOf(name, "v_permlane{,x}16_b32")) return permuteRowsAction(statement);
  if (isOneOf(name, "v_permlane{16,32}_swap_b32")) return swapRowsAction(statement);
  if (name == "v_permlane64_b32") return swapHalvesAction(statement);
  if (isOneOf(name, "ds_{permute,bpermute,swizzle}_b32")) return crossbarAction(statement, model);
  return {};
}

}  // namespace lathe::tools::gpu

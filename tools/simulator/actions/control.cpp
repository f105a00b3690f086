// Branches, calls, waits, and the wave's hardware registers.

#include "support/bits.h"
#include "support/error.h"
#include "tools/simulator/action.h"
#include "tools/simulator/operation.h"

namespace lathe::tools::gpu {
namespace {

/// These steer only timing and caches, of which the simulator has neither.
constexpr std::string_view kWithoutEffect =
    "{s,v,ds}_nop s_{sleep,wakeup,setprio,clause,delay_alu,version,sendmsg,wait_event} "
    "s_waitcnt_{depctr,expcnt,vscnt} s_set_inst_prefetch_distance s_{inc,dec}perflevel "
    "s_{icache,dcache,gl1}_inv s_dcache_{inv_vol,wb,wb_vol} buffer_gl{0,1}_inv v_pipeflush "
    "s_wait_{alu,storecnt,expcnt,samplecnt,bvhcnt} s_inst_prefetch s_barrier_signal global_wb";

enum HardwareRegister : uint8_t {
  ModeRegister = 1,
  FlatScratchLow = 20,
  FlatScratchHigh = 21,
  ShaderCycles = 29,
  ShaderCyclesHigh = 30
};
enum Message : uint8_t { GetRealTime = 131 };
constexpr uint16_t kDebugTrap = 3;

struct BranchCondition {
  std::string_view mnemonic;
  Operand::Kind tested;
  bool isTakenIf;
};

constexpr BranchCondition kBranches[] = {
    {"s_branch", Operand::Absent, false},
    {"s_cbranch_scc0", Operand::Scc, false},
    {"s_cbranch_scc1", Operand::Scc, true},
    {"s_cbranch_vccz", Operand::VccIsZero, true},
    {"s_cbranch_vccnz", Operand::VccIsZero, false},
    {"s_cbranch_execz", Operand::ExecIsZero, true},
    {"s_cbranch_execnz", Operand::ExecIsZero, false},
};

Action jumpAction(const Statement& statement) {
  const std::string& name = statement.mnemonic;
  const int64_t distance = 4 * signExtend(statement.immediate(), 16);
  for (const BranchCondition& branch : kBranches) {
    if (branch.mnemonic != name) continue;
    return [=](Wave& wave) {
      if (wave.read({branch.tested}) == branch.isTakenIf) wave.pc += distance;
    };
  }
  if (!isOneOf(name, "s_{getpc,setpc,swappc,call}_b64")) return {};
  const Operand link = name == "s_setpc_b64" ? Operand{} : statement.operand(0);
  const bool isRelative = name == "s_getpc_b64" || name == "s_call_b64";
  const Operand target = isRelative ? Operand{} : statement.operand(name == "s_setpc_b64" ? 0 : 1);
  const int64_t step = name == "s_call_b64" ? distance : 0;
  return [=](Wave& wave) {
    const uint64_t next = isRelative ? wave.pc + step : wave.read(target);
    wave.write(link, wave.pc);
    wave.pc = next;
  };
}

Action waitAction(Statement& statement) {
  const std::string& name = statement.mnemonic;
  const uint16_t field = statement.immediate();
  std::array<std::optional<int64_t>, kCounters.size()> counts;
  if (name == "s_waitcnt") {
    counts = {statement.takeNumber("vmcnt"), statement.takeNumber("lgkmcnt")};
    statement.take("expcnt");
  } else if (name == "s_wait_idle") {
    counts.fill(0);
  } else if (isOneOf(name, "s_waitcnt_{vm,lgkm}cnt") &&
             statement.operand(0).kind == Operand::Absent) {
    counts[name == "s_waitcnt_vmcnt" ? VmCount : LgkmCount] = field;
  } else if (isOneOf(name, "s_wait_{load,ds,km}cnt")) {
    counts[name == "s_wait_loadcnt" ? VmCount
           : name == "s_wait_dscnt" ? LgkmCount
                                    : KmCount] = field;
  } else if (isOneOf(name, "s_wait_{load,store}cnt_dscnt")) {
    counts[LgkmCount] = field & 63;
    if (name == "s_wait_loadcnt_dscnt") counts[VmCount] = field >> 8 & 63;
  } else {
    return {};
  }
  return [=](Wave& wave) {
    for (const Counter counter : kCounters) {
      if (counts[counter]) wave.scoreboard.wait(counter, *counts[counter]);
    }
  };
}

/// Time is the number of instructions that the wave has run.
uint64_t readClock(Wave& wave) {
  ++wave.memory.changes;
  return wave.executed;
}

Action clockAction(const Operand& result) {
  return [=](Wave& wave) {
    wave.write(result, readClock(wave));
    wave.scoreboard.issueScalar(result);
  };
}

Action setMode(const Operand& source, unsigned shift, unsigned width) {
  const uint32_t field = lowBits(width) << shift;
  return [=](Wave& wave) {
    wave.mode.bits = (wave.mode.bits & ~field) | (wave.read(source) << shift & field);
  };
}

Action hardwareRegisterAction(Statement& statement, const Model& model) {
  const unsigned which = statement.immediate() & 63;
  const unsigned shift = statement.immediate() >> 6 & 31;
  const unsigned width = (statement.immediate() >> 11) + 1;
  const bool reads = statement.mnemonic == "s_getreg_b32";
  statement.take("hwreg");
  const Operand operand = statement.operand(0).as(kU32);
  if (!reads && width == 32 && model.series == Series::Gfx10 &&
      (which == FlatScratchLow || which == FlatScratchHigh)) {
    return
        [=](Wave& wave) { wave.scalar(FlatScratch + which - FlatScratchLow) = wave.read(operand); };
  }
  if (which != ModeRegister && (!reads || (which != ShaderCycles && which != ShaderCyclesHigh))) {
    fail("the simulator does not have this hardware register");
  }
  if (!reads) return setMode(operand, shift, width);
  return [=](Wave& wave) {
    const uint64_t bits =
        which == ModeRegister ? wave.mode.bits : readClock(wave) >> 32 * (which - ShaderCycles);
    wave.write(operand, bits >> shift & lowBits(width));
  };
}

Action indexingAction(Statement& statement) {
  if (statement.mnemonic == "s_set_gpr_idx_off")
    return [](Wave& wave) { wave.indexedOperands = 0; };
  statement.take("gpr_idx");
  const Operand index = statement.operand(0);
  const bool turnsOn = statement.mnemonic == "s_set_gpr_idx_on";
  const unsigned operands = statement.immediate() >> 8 & 15;
  return [=](Wave& wave) {
    if (turnsOn) wave.indexedOperands = operands;
    const uint32_t offset = wave.read(index) & 255;
    wave.scalar(M0) = (wave.scalar(M0) & ~0xf0ff) | wave.indexedOperands << 12 | offset;
  };
}

}  // namespace

Action controlAction(Statement& statement, const Model& model) {
  const std::string& name = statement.mnemonic;
  if (Action action = jumpAction(statement)) return action;
  if (Action action = waitAction(statement)) return action;
  if (name == "s_endpgm") return [](Wave& wave) { wave.state = Wave::State::Ended; };
  if (name == "s_barrier" || name == "s_barrier_wait")
    return [](Wave& wave) { wave.state = Wave::State::AtBarrier; };
  if (name == "s_round_mode") return setMode(statement.operand(0), 0, 4);
  if (name == "s_denorm_mode") return setMode(statement.operand(0), 4, 4);
  if (isOneOf(name, "s_{getreg,setreg,setreg_imm32}_b32"))
    return hardwareRegisterAction(statement, model);
  if (isOneOf(name, "s_set_gpr_idx_{on,off,idx}")) return indexingAction(statement);
  if (isOneOf(name, "s_mem{,real}time") ||
      (name.starts_with("s_sendmsg_rtn") && (statement.immediate() & 255) == GetRealTime)) {
    statement.ignoreModifiers();
    return clockAction(statement.operand(0));
  }
  if (name == "s_code_end") fail("the wave has run past the end of the code");
  if (name == "s_trap" && statement.immediate() != kDebugTrap) fail("the kernel trapped");
  if (isOneOf(name, "buffer_{inv,invl2,wbl2,wbinvl1,wbinvl1_vol} global_inv")) {
    statement.ignoreModifiers();
    return [](Wave& wave) { wave.scoreboard.issue(kVectorMemory); };
  }
  if (name != "s_trap" && !isOneOf(name, kWithoutEffect)) return {};
  statement.ignoreModifiers();
  return [](Wave& /*wave*/) {};
}

}  // namespace lathe::tools::gpu

#include "tools/simulator/simulator.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <list>

#include "support/error.h"
#include "tools/simulator/driver.h"
#include "tools/simulator/program.h"

namespace lathe::tools::gpu {
namespace {

namespace hsa = runtime::hsa;

/// Long, so that a wave which lacks a barrier gets well ahead of the others.
constexpr unsigned kInstructionsPerTurn = 2048;
constexpr size_t kMostResidentGroups = 64;

constexpr std::string_view kStopped = "the simulator stopped: ";

Model modelOf(const hsa::CodeObject& object) {
  constexpr uint32_t kEccMode = 0xc00;
  constexpr uint32_t kEccOff = 0x800;
  std::string known;
  for (Model model : kModels) {
    known += concat(known.empty() ? "" : ", ", model.name);
    if (model.name != object.gpu) continue;
    if (model.machine != (object.flags & 255))
      fail("the code object's header is not for ", object.gpu, ", as its metadata is");
    if ((object.flags & kEccMode) == kEccOff) model.hasEcc = false;
    return model;
  }
  fail("unknown GPU '", object.gpu, "': the simulator has ", known);
}

/// Notices when a state recurs, by Brent's method.
class CycleDetector {
 public:
  bool hasSeen(uint64_t state) {
    if (steps_ > 0 && state == saved_) return true;
    if (std::has_single_bit(++steps_)) saved_ = state;
    return false;
  }

 private:
  uint64_t steps_ = 0;
  uint64_t saved_ = 0;
};

/// Runs one group at a time, and its waves in turns. Further groups join only while all waves spin,
/// since they may be waiting for those.
class Scheduler {
 public:
  Scheduler(const Launch& launch, Program& program, Memory& memory)
      : launch_(launch), program_(program), memory_(memory) {}

  Statistics run(uint64_t mostInstructions) {
    CycleDetector cycles;
    while (!resident_.empty() || admitGroup()) {
      const uint64_t changes = memory_.changes;
      for (Group& group : resident_) giveTurns(group);
      if (resident_.remove_if(hasEnded) > 0 || memory_.changes != changes) {
        cycles = {};
      } else if (cycles.hasSeen(fingerprint())) {
        if (!admitGroup()) stop("deadlock: no wave can get any further");
        cycles = {};
      }
      if (statistics_.instructions > mostInstructions && !resident_.empty()) {
        stop(concat("no end after ", mostInstructions, " instructions"));
      }
    }
    return statistics_;
  }

 private:
  static bool hasEnded(const Group& group) {
    return std::ranges::all_of(group.waves,
                               [](const Wave& wave) { return wave.state == Wave::State::Ended; });
  }

  static std::string nameOf(const Group& group, const Wave& wave) {
    return concat("group ", group.id[0], ',', group.id[1], ',', group.id[2], " wave ",
                  &wave - group.waves.data());
  }

  bool admitGroup() {
    if (!next_ || resident_.size() == kMostResidentGroups) return false;
    statistics_.waves += resident_.emplace_back(launch_, *next_, memory_).waves.size();
    for (size_t axis = 0; axis < 3; ++axis) {
      uint32_t& id = (*next_)[axis];
      if (uint64_t{++id} * launch_.packet.group[axis] < launch_.packet.grid[axis]) return true;
      id = 0;
    }
    next_.reset();
    return true;
  }

  void giveTurns(Group& group) {
    // As on the GPU, a barrier does not wait for the waves that have ended.
    const bool opensBarrier = std::ranges::none_of(
        group.waves, [](const Wave& wave) { return wave.state == Wave::State::Running; });
    for (Wave& wave : group.waves) {
      if (opensBarrier && wave.state == Wave::State::AtBarrier) wave.state = Wave::State::Running;
      const uint64_t before = wave.executed;
      try {
        program_.run(wave, kInstructionsPerTurn);
      } catch (const Error& error) {
        throw error.within(concat(kStopped, nameOf(group, wave)));
      }
      statistics_.instructions += wave.executed - before;
    }
  }

  uint64_t fingerprint() const {
    uint64_t hash = 0;
    for (const Group& group : resident_) {
      for (const Wave& wave : group.waves) hash = hash * 1000003 + wave.fingerprint();
    }
    return hash;
  }

  /// Fails, and says where the waves of the oldest group are.
  [[noreturn]] void stop(std::string message) {
    constexpr uint64_t kBarrierBytes = 4;
    for (const Wave& wave : resident_.front().waves) {
      if (wave.state == Wave::State::Ended) continue;
      const bool waits = wave.state == Wave::State::AtBarrier;
      message += concat("; ", nameOf(resident_.front(), wave), waits ? " waits " : " loops ",
                        program_.describe(waits ? wave.pc - kBarrierBytes : wave.pc));
    }
    fail(kStopped, message);
  }

  const Launch& launch_;
  Program& program_;
  Memory& memory_;
  std::optional<hsa::Extent> next_ = hsa::Extent{};
  std::list<Group> resident_;
  Statistics statistics_;
};

/// The GPU's memory, with all in it that the kernel starts from.
class Simulation {
 public:
  Simulation(const hsa::CodeObject& object, const hsa::Kernel& kernel,
             const hsa::Dispatch& dispatch)
      : model_(modelOf(object)),
        program_(object, model_, kernel.descriptor.waveSize(), memory_),
        launch_(prepareLaunch(object, kernel, dispatch, model_, program_.address(), memory_,
                              [&](const hsa::Buffer& buffer) { return place(buffer); })) {}

  void setUpFirstGroup() { const Group first(launch_, {}, memory_); }

  Statistics run(uint64_t mostInstructions) {
    const Statistics statistics = Scheduler(launch_, program_, memory_).run(mostInstructions);
    for (const auto& [buffer, address] : buffers_) {
      const size_t size = buffer.contents.size();
      if (buffer.copyBackTo)
        std::memcpy(buffer.copyBackTo, memory_.at(address, size, Access::Read), size);
    }
    return statistics;
  }

 private:
  uint64_t place(const hsa::Buffer& buffer) {
    const uint64_t address = memory_.add(concat("buffer ", buffers_.size() + 1), buffer.contents);
    buffers_.emplace_back(buffer, address);
    return address;
  }

  const Model model_;
  Memory memory_;
  Program program_;
  std::vector<std::pair<hsa::Buffer, uint64_t>> buffers_;
  const Launch launch_;
};

}  // namespace

Statistics simulate(const hsa::CodeObject& object, std::string_view kernel,
                    const hsa::Dispatch& dispatch, uint64_t mostInstructions) {
  return Simulation(object, object.kernel(kernel), dispatch).run(mostInstructions);
}

void checkLaunch(const hsa::CodeObject& object, std::string_view kernel,
                 const hsa::Dispatch& dispatch) {
  Simulation(object, object.kernel(kernel), dispatch).setUpFirstGroup();
}

}  // namespace lathe::tools::gpu

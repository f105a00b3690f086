// The records of stack maps and patch points, LLVM's section for them, and the code at a patch
// point.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "support/linkage.h"
#include "support/target.h"

namespace lathe::runtime {

struct Section;

struct ValueLocation {
  /// Numbered as in the section.
  enum class Kind : uint8_t { Register = 1, Address, InMemory, Constant };

  Kind kind = Kind::Constant;
  uint16_t bytes = 0;
  /// DWARF's number.
  uint16_t reg = 0;
  /// From the register, or the constant.
  int64_t offset = 0;
};

struct StackMap {
  enum class Kind : uint8_t { Map, PatchPoint, AnyRegisterPatchPoint };

  Kind kind = Kind::Map;
  uint64_t id = 0;
  SymbolId function;
  /// Its place among `Object::unwindEntries`.
  uint32_t unwindEntry = 0;
  uint32_t offset = 0;
  /// How many may be overwritten.
  uint32_t bytes = 0;
  /// A loader may turn the site's call on and off under running threads. A patch point always has
  /// the room for that, and a stack map if it starts with `switchBytes` of nops.
  bool hasSwitch = false;
  /// What a patch point calls: the symbol, or else the address.
  SymbolId targetSymbol;
  uint64_t targetAddress = 0;
  /// All ones if the stack pointer moves.
  uint64_t frameSize = 0;
  /// The first location is then the register for it.
  bool recordsResult = false;
  std::vector<ValueLocation> locations;
  /// Every register that may be needed after a patch point.
  std::vector<ValueLocation> liveOuts;
};

/// Fills an empty section in version 3 of the format. A function's maps must stand together.
void encodeStackMaps(std::span<const StackMap> maps, Section& section);

/// The size of `callThroughScratch`.
constexpr uint32_t callBytes(Arch arch) { return arch == Arch::X86_64 ? 13 : 16; }
/// The size of the instruction by which a loaded site calls or does not.
constexpr uint32_t switchBytes(Arch arch) { return arch == Arch::X86_64 ? 6 : 4; }

/// Appends instructions that do nothing. On AArch64 `bytes` must be a multiple of four.
void appendNops(Arch arch, size_t bytes, std::vector<uint8_t>& code);
/// Calls an address through r11 or x16. Fails for one that does not fit.
std::vector<uint8_t> callThroughScratch(Arch arch, uint64_t target);
/// Fills a site of `bytes` with `code` and then nops. Fails if the code is longer.
std::vector<uint8_t> paddedTo(Arch arch, size_t bytes, std::vector<uint8_t> code);

}  // namespace lathe::runtime

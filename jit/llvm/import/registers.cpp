#include "jit/llvm/import/registers.h"

#include <algorithm>
#include <array>
#include <span>

namespace lathe::jit::llvm_mir {
namespace {

/// From 8 to 64 bits.
using Widths = std::array<std::string_view, 4>;

constexpr Widths kRcx = {"cl", "cx", "ecx", "rcx"};
constexpr Widths kRdx = {"dl", "dx", "edx", "rdx"};
constexpr auto kX86Arguments = std::to_array<Widths>({{"dil", "di", "edi", "rdi"},
                                                      {"sil", "si", "esi", "rsi"},
                                                      kRdx,
                                                      kRcx,
                                                      {"r8b", "r8w", "r8d", "r8"},
                                                      {"r9b", "r9w", "r9d", "r9"}});
constexpr auto kX86Results = std::to_array<Widths>({{"al", "ax", "eax", "rax"}, kRdx, kRcx});

/// Registers whose names end in their index.
struct Family {
  std::string_view prefix;
  Role role;
  unsigned bits;
  unsigned count = 8;
};

constexpr auto kX86Families = std::to_array<Family>(
    {{"xmm", Role::Vector, 128}, {"ymm", Role::Vector, 256}, {"fp", Role::X87, 80, 2}});
constexpr auto kArmFamilies = std::to_array<Family>({{"w", Role::General, 32},
                                                     {"x", Role::General, 64},
                                                     {"h", Role::Vector, 16},
                                                     {"s", Role::Vector, 32},
                                                     {"d", Role::Vector, 64},
                                                     {"q", Role::Vector, 128}});

struct Special {
  std::string_view name;
  Role role;
};

constexpr auto kX86Specials = std::to_array<Special>({{"al", Role::VectorCount},
                                                      {"r10", Role::Nest},
                                                      {"rsp", Role::StackPointer},
                                                      {"ssp", Role::Bookkeeping}});
constexpr auto kArmSpecials = std::to_array<Special>({{"x8", Role::StructReturn},
                                                      {"x15", Role::Nest},
                                                      {"sp", Role::StackPointer},
                                                      {"lr", Role::Bookkeeping}});

std::optional<SizedRegister> findIn(std::span<const Widths> registers, std::string_view name) {
  for (unsigned index = 0; index < registers.size(); ++index) {
    const auto* found = std::ranges::find(registers[index], name);
    if (found == registers[index].end()) continue;
    return SizedRegister{{Role::General, index}, 8U << (found - registers[index].begin())};
  }
  return std::nullopt;
}

std::optional<SizedRegister> findIn(std::span<const Family> families,
                                    std::span<const Special> specials, Text name) {
  for (const Family& family : families) {
    Text rest = name;
    unsigned index = 0;
    if (rest.consume_front(family.prefix) && !rest.getAsInteger(10, index) &&
        index < family.count) {
      return SizedRegister{{family.role, index}, family.bits};
    }
  }
  const auto found = std::ranges::find(specials, std::string_view(name), &Special::name);
  if (found == specials.end()) return std::nullopt;
  return SizedRegister{{found->role}};
}

}  // namespace

SizedRegister registerNamed(Arch arch, Direction direction, Text name) {
  const Text bare = name.drop_front();
  std::optional<SizedRegister> found;
  if (isArm(arch)) {
    found = findIn(kArmFamilies, kArmSpecials, bare);
  } else {
    found =
        direction == Direction::Result ? findIn(kX86Results, bare) : findIn(kX86Arguments, bare);
    if (!found) found = findIn(kX86Families, kX86Specials, bare);
  }
  if (!found) {
    fail("the register '", name.str(), "' is not supported for ",
         direction == Direction::Result ? "a result" : "an argument");
  }
  return *found;
}

}  // namespace lathe::jit::llvm_mir

// The code by which a loaded site calls out, in a form that can change under running threads.
//
// One instruction of the site is a switch: it does nothing, or calls the site's own stub. The stub
// jumps to the address in the site's `Stop`. So a new target is one store to data, and turning the
// call on or off changes one byte of x86-64 or one instruction of AArch64.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/sites/stack_maps.h"
#include "support/bits.h"

namespace lathe::runtime {

struct Stop;

inline constexpr Align kSiteStubAlign(32);
inline constexpr uint64_t kSiteStubBytes = kSiteStubAlign.bytes();

/// In a stack map it comes first. In a patch point it ends where a call by address would, so that
/// either can replace the other while a thread is in the callee.
uint32_t switchOffsetIn(const StackMap& site);

/// The site from its start to the end of its switch. Fails if the stub is out of reach.
std::vector<uint8_t> codeUpToSwitch(const StackMap& site, const uint8_t* address,
                                    const uint8_t* stub, bool isOn);

/// It leaves `stop` in r11 or x16, and changes no register that a site keeps.
std::vector<uint8_t> siteStubFor(const Stop& stop);

}  // namespace lathe::runtime

#include "runtime/sites/site_code.h"

#include "runtime/object/architecture.h"
#include "runtime/sites/stopped_frame.h"
#include "support/bytes.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

constexpr Arch kHost = hostArch().value_or(Arch::X86_64);

}  // namespace

uint32_t switchOffsetIn(const StackMap& site) {
  return site.kind == StackMap::Kind::Map ? 0 : callBytes(kHost) - switchBytes(kHost);
}

std::vector<uint8_t> codeUpToSwitch(const StackMap& site, const uint8_t* address,
                                    const uint8_t* stub, bool isOn) {
  ByteWriter code;
  appendNops(kHost, switchOffsetIn(site), code.bytes);
  const int64_t distance = stub - (address + switchOffsetIn(site));
  if (!fitsSigned(distance, kHost == Arch::X86_64 ? 32 : 28)) {
    fail("a site is too far from the end of its section to be patched");
  }
  if (kHost == Arch::X86_64) {
    // `call stub` with an idle prefix, or else `mov r11d, distance`, which a site may.
    const uint8_t opcode = isOn ? 0xe8 : 0xbb;
    return code.append({0x41, opcode}).put<int32_t>(distance - switchBytes(kHost)).bytes;
  }
  // `bl stub` or `nop`. These are among the few that may be exchanged while another core runs them
  // (Arm ARM, "Concurrent modification and execution of instructions").
  return code.put<uint32_t>(isOn ? 0x9400'0000 | (distance >> 2 & lowBits(26)) : 0xd503'201f).bytes;
}

std::vector<uint8_t> siteStubFor(const Stop& stop) {
  static_assert(offsetof(Stop, target) == 0);
  const auto address = reinterpret_cast<uint64_t>(&stop);
  ByteWriter code;
  // movabs r11, stop; jmp [r11]
  if (kHost == Arch::X86_64)
    return code.append({0x49, 0xbb}).put(address).append({0x41, 0xff, 0x23}).bytes;
  // ldr x16, stop; ldar x17, [x16]; br x17; udf
  for (const uint32_t word : {0x5800'0090U, 0xc8df'fe11U, 0xd61f'0220U, 0U}) code.put(word);
  return code.put(address).bytes;
}

}  // namespace lathe::runtime

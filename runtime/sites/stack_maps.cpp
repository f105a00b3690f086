#include "runtime/sites/stack_maps.h"

#include <algorithm>

#include "runtime/object/object.h"
#include "support/bytes.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

constexpr uint8_t kVersion = 3;
constexpr uint8_t kConstantIndex = 5;

void appendRecord(const StackMap& map, std::vector<int64_t>& constants, ByteWriter& out) {
  if (map.locations.size() > UINT16_MAX) fail("a stack map has more than ", UINT16_MAX, " values");
  out.put(map.id).put(map.offset).put<uint16_t>(0).put<uint16_t>(map.locations.size());
  for (const ValueLocation& location : map.locations) {
    const bool isLarge = !fitsInt32(location.offset);
    out.put(isLarge ? kConstantIndex : static_cast<uint8_t>(location.kind)).put<uint8_t>(0);
    out.put(location.bytes).put(location.reg).put<uint16_t>(0);
    out.put<int32_t>(isLarge ? std::ssize(constants) : location.offset);
    if (isLarge) constants.push_back(location.offset);
  }
  out.alignTo(Align(8)).put<uint16_t>(0).put<uint16_t>(map.liveOuts.size());
  for (const ValueLocation& live : map.liveOuts)
    out.put(live.reg).put<uint8_t>(0).put<uint8_t>(live.bytes);
  out.alignTo(Align(8));
}

}  // namespace

void encodeStackMaps(std::span<const StackMap> maps, Section& section) {
  constexpr size_t kHeaderBytes = 16;
  ByteWriter functions;
  ByteWriter records;
  std::vector<int64_t> constants;
  for (auto first = maps.begin(); first != maps.end();) {
    const auto end = std::find_if(
        first, maps.end(), [&](const StackMap& map) { return map.function != first->function; });
    section.relocations.push_back({kHeaderBytes + functions.size(), 0, first->function});
    functions.put<uint64_t>(0).put(first->frameSize).put<uint64_t>(end - first);
    for (; first != end; ++first) appendRecord(*first, constants, records);
  }
  ByteWriter out;
  out.put<uint32_t>(kVersion)
      .put<uint32_t>(section.relocations.size())
      .put<uint32_t>(constants.size());
  out.put<uint32_t>(maps.size()).append(functions.bytes);
  for (const int64_t constant : constants) out.put(constant);
  section.bytes = std::move(out.append(records.bytes).bytes);
  section.align = Align(8);
}

void appendNops(Arch arch, size_t bytes, std::vector<uint8_t>& code) {
  const bool isX86 = arch == Arch::X86_64;
  if (!isX86 && bytes % 4 != 0) fail("a site on AArch64 must be a multiple of 4 bytes long");
  const auto repeat = [&](std::initializer_list<uint8_t> nop) {
    for (; bytes >= nop.size(); bytes -= nop.size()) code.insert(code.end(), nop);
  };
  if (!isX86) return repeat({0x1f, 0x20, 0x03, 0xd5});
  if (bytes == 7) return repeat({0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00});
  if (bytes == 6) return repeat({0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00});
  repeat({0x0f, 0x1f, 0x44, 0x00, 0x00});
  repeat({0x0f, 0x1f, 0x00});
  repeat({0x90});
}

std::vector<uint8_t> callThroughScratch(Arch arch, uint64_t target) {
  ByteWriter code;
  // movabs r11, target; call r11
  if (arch == Arch::X86_64)
    return code.append({0x49, 0xbb}).put(target).append({0x41, 0xff, 0xd3}).bytes;
  if (target >> 48 != 0) fail("the target of a patch point on AArch64 has 48 bits at most");
  constexpr uint32_t kMovz = 0xd2800010;
  constexpr uint32_t kMovk = 0xf2800010;
  for (const uint32_t part : {2, 1, 0}) {
    code.put<uint32_t>((part == 2 ? kMovz : kMovk) | part << 21 |
                       (target >> 16 * part & 0xffff) << 5);
  }
  return code.put<uint32_t>(0xd63f0200).bytes;  // blr x16
}

std::vector<uint8_t> paddedTo(Arch arch, size_t bytes, std::vector<uint8_t> code) {
  if (code.size() > bytes) fail("a site of ", bytes, " bytes is too small for ", code.size());
  appendNops(arch, bytes - code.size(), code);
  return code;
}

}  // namespace lathe::runtime

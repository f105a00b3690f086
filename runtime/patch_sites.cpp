#include "runtime/patch_sites.h"

#include <algorithm>
#include <cstring>

#include "runtime/architecture.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

constexpr Arch kHost = hostArch().value_or(Arch::X86_64);

const uint8_t* at(uint64_t address) { return std::bit_cast<const uint8_t*>(address); }

}  // namespace

uint64_t StoppedFrame::value(size_t index) const {
  const ValueLocation& location = site_.value(index);
  if (location.kind == ValueLocation::Kind::Constant) return location.offset;
  const uint8_t* bytes = registers_.bytesOf(location.reg);
  if (location.kind != ValueLocation::Kind::Register) {
    const uint64_t address = registers_.general[location.reg] + location.offset;
    if (location.kind == ValueLocation::Kind::Address) return address;
    bytes = at(address);
  }
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, std::min<size_t>(location.bytes, sizeof bits));
  return bits;
}

void StoppedFrame::setResult(uint64_t bits) {
  if (site_.map.kind == StackMap::Kind::PatchPoint) registers_.setResult(bits);
  if (site_.map.recordsResult)
    std::memcpy(registers_.bytesOf(site_.map.locations[0].reg), &bits, sizeof bits);
}

void StoppedFrame::popFrame() {
  const uint64_t frame = registers_.general[site_.frame.reg] + site_.frame.offset;
  for (const UnwindStep& save : site_.saves) {
    std::memcpy(registers_.bytesOf(save.reg), at(frame + save.offset), sizeof(uint64_t));
  }
  registers_.pc = registers_.general[infoOf(kHost).returnAddress];
  registers_.stackPointer() = frame;
  registers_.setResult(*leaving_);
}

/// No site is in an epilogue, so the rules there are those at the end of the prologue.
void PatchSites::add(const Object& object, const StackMap& map, uint8_t* function) {
  PatchSite site = {map, function + map.offset};
  site.original.assign(site.address, site.address + map.bytes);
  const auto follow = [&](const UnwindStep& step) {
    if (step.kind == UnwindStep::Kind::FrameAt) site.frame = step;
    if (step.kind == UnwindStep::Kind::SavedAt) site.saves.push_back(step);
  };
  std::ranges::for_each(infoOf(object.arch).entryRules, follow);
  const UnwindEntry& entry = object.unwindEntries[map.unwindEntry];
  for (const UnwindStep& step :
       std::span(object.unwindSteps).subspan(entry.firstStep, entry.stepCount)) {
    if (step.kind == UnwindStep::Kind::Remember || step.codeOffset > map.offset) break;
    follow(step);
  }
  sites_.push_back(std::move(site));
}

void PatchSites::write(size_t index, std::vector<uint8_t> code) {
  const PatchSite& site = sites_[index];
  code = paddedTo(kHost, site.map.bytes, std::move(code));
  const std::scoped_lock lock(mutex_);
  replaceCode(site.address, code);
}

void PatchSites::writeCall(size_t index, const void* target) {
  write(index, target ? callThroughScratch(kHost, reinterpret_cast<uintptr_t>(target))
                      : std::vector<uint8_t>());
}

void PatchSites::writeStop(size_t index, Handler handler) {
  std::list<Hook> added(1);
  Hook& hook = added.front();
  hook.handle = handle;
  hook.owner = this;
  hook.index = index;
  hook.handler = std::move(handler);
  std::ranges::copy(codeThatStops(hook), hook.page.start());
  hook.page.protect(0, Mapping::pageAlign().bytes(), Protection::Executable);
  writeCall(index, hook.page.start());
  const std::scoped_lock lock(mutex_);
  hooks_.splice(hooks_.end(), added);
}

void PatchSites::handle(Stop& stop, SavedRegisters& registers) {
  const Hook& hook = static_cast<Hook&>(stop);
  const PatchSite& site = hook.owner->sites_[hook.index];
  StoppedFrame frame(site, registers);
  hook.handler(frame);
  if (frame.leaving_) return frame.popFrame();
  registers.pc = reinterpret_cast<uintptr_t>(site.address);
  if (site.map.kind != StackMap::Kind::Map) {
    registers.pc += site.map.bytes;
    return;
  }
  // If there is no memory for that, the frame stops again.
  std::ignore = guarded([&] { hook.owner->write(hook.index, site.original); });
}

}  // namespace lathe::runtime

#include "runtime/sites/patch_sites.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/loader/process_locks.h"
#include "runtime/object/architecture.h"
#include "runtime/sites/site_code.h"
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
  if (site_.map_.kind == StackMap::Kind::PatchPoint) registers_.setResult(bits);
  if (site_.map_.recordsResult)
    std::memcpy(registers_.bytesOf(site_.map_.locations[0].reg), &bits, sizeof bits);
}

void StoppedFrame::popFrame() {
  const uint64_t frame = registers_.general[site_.frame_.reg] + site_.frame_.offset;
  for (const UnwindStep& save : site_.saves_) {
    std::memcpy(registers_.bytesOf(save.reg), at(frame + save.offset), sizeof(uint64_t));
  }
  registers_.returnToCaller(frame);
  registers_.setResult(*leaving_);
}

PatchSite::PatchSite(const Object& object, const StackMap& map, Block& block, const Layout& layout)
    : Stop(handleStop),
      map_(map),
      block_(block),
      address_(layout.function.address + map.offset),
      stub_(layout.stub.address),
      originalTarget_(layout.target) {
  uint8_t* const bytes = layout.function.bytes + map.offset;
  if (map.hasSwitch) {
    target = originalTarget_;
    state_ = originalTarget_ ? State::On : State::Off;
    std::vector<uint8_t> code = codeUpToSwitch(map, address_, stub_, state_ == State::On);
    if (map.kind != StackMap::Kind::Map) code = paddedTo(kHost, map.bytes, std::move(code));
    std::ranges::copy(code, bytes);
    std::ranges::copy(siteStubFor(*this), layout.stub.bytes);
  }
  original_.assign(bytes, bytes + map.bytes);
  findUnwindRules(object);
}

/// No site is in an epilogue, so the rules there are those at the end of the prologue.
void PatchSite::findUnwindRules(const Object& object) {
  const auto follow = [&](const UnwindStep& step) {
    if (step.kind == UnwindStep::Kind::FrameAt) frame_ = step;
    if (step.kind == UnwindStep::Kind::SavedAt) saves_.push_back(step);
  };
  std::ranges::for_each(infoOf(object.arch).entryRules, follow);
  const UnwindEntry& entry = object.unwindEntries[map_.unwindEntry];
  for (const UnwindStep& step :
       std::span(object.unwindSteps).subspan(entry.firstStep, entry.stepCount)) {
    if (step.kind == UnwindStep::Kind::Remember || step.codeOffset > map_.offset) break;
    follow(step);
  }
}

void PatchSite::requireSwitch() const {
  if (!map_.hasSwitch) fail("a site of ", map_.bytes, " bytes is too small for ", callBytes(kHost));
}

/// The caller holds the lock. A thread that is past the switch when it goes off still has a target.
void PatchSite::aimAt(const void* callee) {
  const State wanted = callee ? State::On : State::Off;
  if (callee) target = callee;
  if (state_ == wanted) return;
  std::vector<uint8_t> code = codeUpToSwitch(map_, address_, stub_, wanted == State::On);
  if (state_ == State::Overwritten) {
    code.insert(code.end(), original_.begin() + std::ssize(code), original_.end());
    block_.patch(address_, code);
  } else {
    // Only the opcode differs, which on x86-64 comes after a prefix.
    const size_t opcode = switchOffsetIn(map_) + (kHost == Arch::X86_64 ? 1 : 0);
    block_.patch(address_ + opcode, std::span(code).subspan(opcode, infoOf(kHost).codeUnit));
  }
  state_ = wanted;
}

void PatchSite::write(std::vector<uint8_t> code) {
  code = paddedTo(kHost, map_.bytes, std::move(code));
  const std::scoped_lock lock(mutexOf(ProcessLock::Sites));
  // A client that saved the site's bytes and puts them back expects the first target too.
  if (map_.hasSwitch && code == original_) return aimAt(originalTarget_);
  block_.patch(address_, code);
  state_ = State::Overwritten;
}

void PatchSite::writeCall(const void* callee) {
  if (!callee && !map_.hasSwitch) return write({});
  requireSwitch();
  const std::scoped_lock lock(mutexOf(ProcessLock::Sites));
  aimAt(callee);
}

void PatchSite::writeStop(const SiteHandler& handler) {
  requireSwitch();
  const std::scoped_lock lock(mutexOf(ProcessLock::Sites));
  handler_.store(handler);
  aimAt(stopRoutine());
}

/// A handler or a call that has been put there since stays.
void PatchSite::disarm(uint64_t handlerVersion) {
  const std::scoped_lock lock(mutexOf(ProcessLock::Sites));
  const bool isArmedAgain = handler_.version() != handlerVersion || target != stopRoutine();
  if (state_ == State::Overwritten || !isArmedAgain) aimAt(nullptr);
}

void PatchSite::handleStop(Stop& stop, SavedRegisters& registers) {
  auto& site = static_cast<PatchSite&>(stop);
  const auto [handler, version] = site.handler_.load();
  StoppedFrame frame(site, registers);
  handler.invoke(handler, frame);
  if (frame.leaving_) return frame.popFrame();
  // If there is no memory for that, the next frame stops too.
  if (site.map_.kind == StackMap::Kind::Map) std::ignore = guarded([&] { site.disarm(version); });
}

}  // namespace lathe::runtime

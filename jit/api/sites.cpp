// The functions of <lathe/runtime_c.h> that work on compiled code.

#include <lathe/runtime_c.h>

#include "jit/api/code.h"
#include "jit/api/errors.h"
#include "runtime/sites/patch_sites.h"

using namespace lathe;
using runtime::PatchSite;
using runtime::ValueLocation;

struct LatheFrame {
  runtime::StoppedFrame& frame;
};

namespace {

PatchSite* siteOf(const LatheCode* code, size_t site) {
  return site < latheCodeSiteCount(code) ? code->image->patchSites()[site].get() : nullptr;
}

LathePlace placeOf(const ValueLocation& location) {
  constexpr std::array<LathePlaceKind, 5> kKinds = {
      LATHE_NOWHERE, LATHE_IN_REGISTER, LATHE_IS_ADDRESS, LATHE_IN_MEMORY, LATHE_IS_NUMBER};
  return {kKinds[static_cast<size_t>(location.kind)], location.reg, location.offset};
}

LatheError* patch(const LatheCode* code, size_t site, const auto& work) {
  return api::attempt([&] {
    if (!siteOf(code, site)) fail("the code has no site ", site);
    work(*siteOf(code, site));
  });
}

void invokeHandler(const runtime::SiteHandler& handler, runtime::StoppedFrame& stopped) {
  LatheFrame frame = {stopped};
  reinterpret_cast<LatheHandler>(handler.function)(&frame, handler.context);
}

}  // namespace

size_t latheCodeSiteCount(const LatheCode* code) {
  return code ? code->image->patchSites().size() : 0;
}

LatheSite latheCodeSite(const LatheCode* code, size_t site) {
  const PatchSite* found = siteOf(code, site);
  return found
             ? LatheSite{found->map().id, found->address(), found->map().bytes, found->valueCount()}
             : LatheSite{};
}

LathePlace latheCodeSiteValue(const LatheCode* code, size_t site, size_t value) {
  const PatchSite* found = siteOf(code, site);
  return found && value < found->valueCount() ? placeOf(found->value(value)) : LathePlace{};
}

LathePlace latheCodeSiteResult(const LatheCode* code, size_t site) {
  const PatchSite* found = siteOf(code, site);
  return found && found->map().recordsResult ? placeOf(found->map().locations[0]) : LathePlace{};
}

LatheError* latheCodePatch(const LatheCode* code, size_t site, const void* bytes, size_t size) {
  return patch(code, site, [&](PatchSite& found) {
    if (!bytes && size != 0) fail("the bytes are null");
    const auto* first = static_cast<const uint8_t*>(bytes);
    found.write({first, first + size});
  });
}

LatheError* latheCodePatchCall(const LatheCode* code, size_t site, const void* target) {
  return patch(code, site, [&](PatchSite& found) { found.writeCall(target); });
}

LatheError* latheCodePatchHandler(const LatheCode* code, size_t site, LatheHandler handler,
                                  void* context) {
  return patch(code, site, [&](PatchSite& found) {
    if (!handler) fail("the handler is null");
    found.writeStop({invokeHandler, reinterpret_cast<void (*)()>(handler), context});
  });
}

uint64_t latheFrameValue(const LatheFrame* frame, size_t value) {
  return frame && value < frame->frame.site().valueCount() ? frame->frame.value(value) : 0;
}

void latheFrameSetResult(LatheFrame* frame, uint64_t bits) {
  if (frame) frame->frame.setResult(bits);
}

void latheFrameReturn(LatheFrame* frame, uint64_t bits) {
  if (frame) frame->frame.leaveWith(bits);
}

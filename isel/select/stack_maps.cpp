#include "isel/select/stack_maps.h"

#include <vector>

#include "isel/select/matchers.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

class Site {
 public:
  Site(Selector& s, Inst marker, std::span<const Operand> results)
      : s_(s),
        marker_(marker),
        operands_(results.begin(), results.end()),
        defCount_(results.size()) {
    // Whatever is patched in may call, and runtimes find the frame by its pointer.
    s.outgoingSlot(0);
    s.function().attributes.keepsFramePointer = true;
    s.function().attributes.isPatchable = true;
    const std::optional<int64_t> id = s.constantOf(marker.use(0));
    if (!id) fail("the id of a stack map or a patch point must be a constant");
    operands_.insert(operands_.end(), {s.function().number(*id), marker.input(1)});
  }

  void addTarget(Inst call, std::span<const Operand> arguments) {
    const std::optional<Operand> symbol = asDirectCallee(s_, call.use(1));
    const std::optional<int64_t> address = s_.constantOf(call.use(1));
    if (!symbol && !address) fail("the target of a patch point must be a constant or a function");
    add(symbol ? *symbol : s_.function().number(*address));
    add(imm(std::ssize(arguments)));
    operands_.insert(operands_.end(), arguments.begin(), arguments.end());
  }

  void addInRegister(Value value, Bank bank) {
    add(imm(bytesOf(s_, value)));
    add(s_.demand(value, bank));
  }

  /// With `store`, what is in a register is put in the frame first, where a callee cannot change
  /// it.
  void addLiveValues(EmitStore store = nullptr) {
    int32_t stored = 0;
    for (const Operand input : marker_.inputs().subspan(2)) {
      const Value value = input.value();
      const unsigned bytes = bytesOf(s_, value);
      if (const std::optional<int64_t> number = asNumber(s_, value)) {
        add(imm(8));
        add(s_.function().number(*number));
      } else if (const std::optional<Inst> slot = s_.match(value, G_FRAME_INDEX)) {
        add(imm(0));
        add(Address{.base = slot->input(0), .displacement = slot->input(1).imm()});
      } else if (store != nullptr) {
        const Address place = Address{s_.recordSlot(stored + bytes)}.plus(stored);
        store(s_, value, place);
        stored += static_cast<int32_t>(Align(8).roundUp(bytes));
        add(imm(bytes));
        add(place);
      } else {
        add(imm(bytes));
        add(s_.function().values[s_.holderOf(value)].isRematerializable ? value
                                                                        : registerOrSlot(value));
      }
    }
  }

  void add(const Operands& more) {
    operands_.insert(operands_.end(), more.items().begin(), more.items().end());
  }
  void emit(Opcode opcode) { s_.emit(opcode, 0, defCount_, operands_); }

 private:
  Selector& s_;
  Inst marker_;
  std::vector<Operand> operands_;
  size_t defCount_;
};

Inst markerOf(const Selector& s) {
  const std::optional<Inst> marker = s.nearestBefore(G_PATCHPOINT);
  if (!marker) fail("a patchable call must follow a G_PATCHPOINT");
  return *marker;
}

}  // namespace

void selectStackMap(Selector& s, Inst inst) {
  if (inst.opcode == G_PATCHPOINT) return;
  Site site(s, inst, {});
  site.addLiveValues();
  site.emit(STACKMAP);
}

void selectAnyRegisterPatchPoint(Selector& s, Inst call) {
  const Signature& signature = s.function().signatureOf(call.input(0).signature());
  if (call.defCount > 1) fail("an anyregcc patch point has one result at most");
  Site site(s, markerOf(s), call.defs());
  site.addTarget(call, {});
  for (size_t at = 0; at < signature.parameters.size(); ++at) {
    site.addInRegister(call.use(2 + at), signature.parameters[at].isFloat ? Bank::Fpr : Bank::Gpr);
  }
  site.addLiveValues();
  site.emit(PATCHPOINT);
}

void selectPatchPoint(Selector& s, Inst call, std::span<const Operand> results,
                      std::span<const Operand> arguments, Operand clobbers, EmitStore store) {
  Site site(s, markerOf(s), results);
  site.addTarget(call, arguments);
  site.addLiveValues(store);
  site.add(clobbers);
  site.emit(PATCHPOINT);
}

}  // namespace lathe::isel

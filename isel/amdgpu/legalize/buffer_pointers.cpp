// A p7 is a buffer's descriptor and an offset. Here the two become values of their own, so that the
// descriptor can stay uniform while the offset is not.

#include <algorithm>
#include <vector>

#include "isel/amdgpu/generation.h"
#include "isel/amdgpu/intrinsics.h"
#include "isel/amdgpu/legalize/preparer.h"
#include "mir/text/text.h"
#include "opt/dead_code.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

class BufferPointerLowering {
 public:
  BufferPointerLowering(Function& function, Editor& editor)
      : function_(function), editor_(editor) {}

  void run() {
    editor_.begin(function_);
    places_.assign(function_.values.size());
    for (const BlockId block : function_.blocks.ids()) {
      editor_.rewrite(block, [&](InstId id) {
        const Inst inst = function_.insts[id];
        const auto isFat = [&](Operand each) {
          return each.isValue() && editor_.typeOf(each.value()).element() == p7;
        };
        if (std::ranges::none_of(inst.operands(), isFat)) return editor_.keep(id);
        lower(inst);
        inst.opcode == G_PHI ? phis_.push_back(id) : editor_.erase(id);
      });
    }
    for (const InstId id : phis_) {
      supplyInputs(function_.insts[id]);
      editor_.erase(id);
    }
    editor_.commit();
    opt::removeDeadCode(function_);
  }

 private:
  struct Place {
    Value descriptor;
    Value offset;
    /// Of a phi: the descriptor is a new phi too.
    bool hasOwnDescriptor = false;
  };

  [[noreturn]] void refuse(Inst inst) const {
    fail("cannot compile '", print(function_, inst),
         "': a buffer pointer can only be made of a descriptor, moved on, chosen, compared and "
         "accessed");
  }

  Place placeOf(Value pointer) {
    if (places_[pointer].descriptor) return places_[pointer];
    if (function_.constantOf(pointer) != 0 && !editor_.isUndefined(pointer))
      refuse(function_.defOf(pointer));
    return {function_.constant(p8, 0), function_.constant(s32, 0)};
  }

  /// Only the low 32 bits of a distance count, so no more are computed.
  Value narrowed(Value distance) {
    const Inst def = function_.defOf(distance);
    const int64_t factor = def.opcode == G_SHL || def.opcode == G_MUL
                               ? function_.constantOf(def.use(1)).value_or(-1)
                               : -1;
    if (factor < 0 || (def.opcode == G_SHL && factor >= 32))
      return editor_.resize(G_ANYEXT, s32, distance);
    return editor_.binary(def.opcode, editor_.resize(G_ANYEXT, s32, def.use(0)), factor);
  }

  void lower(Inst inst) {
    const bool givesPointer = inst.defCount == 1 && editor_.typeOf(inst.def()) == p7;
    const Shape shape = infoOf(inst.opcode).shape;
    if (givesPointer && shape != Shape::Load && shape != Shape::AtomicUpdate) {
      places_[inst.def()] = derive(inst);
    } else if (inst.opcode == G_ICMP && editor_.typeOf(inst.def()) == s1) {
      editor_.replace(inst.def(), compare(inst));
    } else if (shape == Shape::Load || shape == Shape::Store || shape == Shape::AtomicUpdate ||
               shape == Shape::CompareExchange) {
      access(inst);
    } else {
      refuse(inst);
    }
  }

  Place derive(Inst inst) {
    const Value zero = editor_.constant(s32, 0);
    switch (inst.opcode) {
      case G_ADDRSPACE_CAST:
        if (editor_.typeOf(inst.use(0)) != p8) refuse(inst);
        return {inst.use(0), zero};
      case G_INTRINSIC:
        if (intrinsicOf(inst) != Intrinsic::MakeDescriptor) refuse(inst);
        return {editor_.emit(G_INTRINSIC, p8, inst.inputs()), zero};
      case G_PTR_ADD: {
        const Place base = placeOf(inst.use(0));
        return {base.descriptor, editor_.binary(G_ADD, base.offset, narrowed(inst.use(1)))};
      }
      case G_SELECT: {
        const Place first = placeOf(inst.use(1));
        const Place second = placeOf(inst.use(2));
        return {editor_.select(inst.use(0), first.descriptor, second.descriptor),
                editor_.select(inst.use(0), first.offset, second.offset)};
      }
      case G_PHI: {
        const Value descriptor = soleDescriptorOf(inst);
        return {descriptor ? descriptor : editor_.emit(G_PHI, p8, {}), editor_.emit(G_PHI, s32, {}),
                !descriptor};
      }
      case COPY:
      case G_FREEZE: return placeOf(inst.use(0));
      default: refuse(inst);
    }
  }

  /// Of a phi that only walks through one buffer. A phi of descriptors would differ between lanes
  /// wherever they join.
  Value soleDescriptorOf(Inst phi) const {
    Value sole;
    for (const Operand input : phi.inputs()) {
      Value source = input.value();
      while (function_.values[source].opcode == G_PTR_ADD && !places_[source].descriptor)
        source = function_.defOf(source).use(0);
      if (source == phi.def()) continue;
      const Value descriptor = places_[source].descriptor;
      if (!descriptor || (sole && sole != descriptor)) return {};
      sole = descriptor;
    }
    return sole;
  }

  void supplyInputs(Inst phi) {
    for (const auto part : {&Place::descriptor, &Place::offset}) {
      if (part == &Place::descriptor && !places_[phi.def()].hasOwnDescriptor) continue;
      const InstId id = function_.values[places_[phi.def()].*part].def;
      editor_.growPhi(id, phi.inputs().size());
      for (size_t at = 0; at < phi.inputs().size(); ++at)
        editor_.setInput(function_.insts[id].input(at), placeOf(phi.use(at)).*part);
    }
  }

  Value compare(Inst inst) {
    const Predicate predicate = inst.input(0).predicate();
    const Place lhs = placeOf(inst.use(1));
    const Place rhs = placeOf(inst.use(2));
    const Value ofOffsets = editor_.compare(predicate, lhs.offset, rhs.offset);
    if (!isEquality(predicate) || lhs.descriptor == rhs.descriptor) return ofOffsets;
    return editor_.binary(predicate == Predicate::Eq ? G_AND : G_OR, ofOffsets,
                          editor_.compare(predicate, lhs.descriptor, rhs.descriptor));
  }

  static Intrinsic intrinsicFor(Opcode access) {
    auto at = static_cast<size_t>(Intrinsic::BufferLoad);
    while (rowFor(static_cast<Intrinsic>(at)).access != access) ++at;
    return static_cast<Intrinsic>(at);
  }

  void access(Inst inst) {
    constexpr uint32_t kVolatile = 1U << 31;
    if (editor_.typeOf(inst.first[0].value()).element() == p7) refuse(inst);
    const Access access = inst.access();
    const MemoryModel& model = generationOf(gpuOf(function_)).memory;
    const bool stores = inst.opcode == G_STORE;
    const bool updates = !stores && inst.opcode != G_LOAD;
    const uint32_t policy =
        updates ? model.rulesFor(access.scope).update
                : model.policyFor(access, !stores) | (access.isPlain() ? 0 : kVolatile);
    const auto fence = [&](Ordering oneWay) {
      if (access.ordering == oneWay || access.ordering >= Ordering::AcqRel)
        editor_.emitEffect(G_FENCE, {Access{.ordering = oneWay, .scope = access.scope}});
    };

    std::vector<Operand> operands;
    if (!stores) operands.emplace_back(function_.addValue(editor_.typeOf(inst.def())));
    operands.push_back(operandFor(intrinsicFor(inst.opcode)));
    if (inst.defCount == 2) operands.push_back(inst.input(2));
    if (inst.opcode != G_LOAD) operands.push_back(inst.input(stores ? 0 : 1));
    const Place place = placeOf(inst.use(stores ? 1 : 0));
    operands.insert(operands.end(), {place.descriptor, place.offset, editor_.constant(s32, 0),
                                     editor_.constant(s32, policy)});
    fence(Ordering::Release);
    editor_.emitInst(G_INTRINSIC_W_SIDE_EFFECTS, stores ? 0 : 1, operands);
    fence(Ordering::Acquire);
    if (!stores) editor_.replace(inst.def(), operands[0].value());
    if (inst.defCount == 2)
      editor_.replace(inst.def(1),
                      editor_.compare(Predicate::Eq, operands[0].value(), inst.use(1)));
  }

  Function& function_;
  Editor& editor_;
  Table<Value, Place> places_;
  std::vector<InstId> phis_;
};

}  // namespace

void lowerBufferPointers(Function& function, Editor& editor) {
  const auto isFat = [](const ValueInfo& value) { return value.type.element() == p7; };
  if (std::ranges::any_of(function.values, isFat)) BufferPointerLowering(function, editor).run();
}

}  // namespace lathe::amdgpu

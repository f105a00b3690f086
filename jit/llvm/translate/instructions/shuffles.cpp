// Intrinsics that move lanes about or number them, as generic shuffles. NEON's loads and stores of
// several vectors are among them: each is one access, and a shuffle.

#include <llvm/IR/Constants.h>

#include "jit/llvm/translate/instructions/bfloat.h"
#include "jit/llvm/translate/instructions/instructions.h"
#include "jit/llvm/versions.h"

namespace lathe::jit::translate {
namespace {

using mir::Operand;

class Shuffler {
 public:
  Shuffler(Context& context, const llvm::CallInst& call)
      : context_(context), builder_(context.builder), call_(call) {}

  /// False if the intrinsic is not one of them.
  bool translate(id::ID intrinsic) {
    switch (intrinsic) {
      case id::vscale: return bind(builder_.constant(resultType(), context_.layouts.vscale()));
      case id::stepvector: return bind(laneNumbers(resultType()));
      case id::get_active_lane_mask: return bind(activeLanes());
      case id::vector_extract:
        return bind(slice(argument(0), firstLane(1, *call_.getType()), resultType().lanes()));
      case id::vector_insert: return bind(insert());
      case id::vector_splice_left: return bind(splice(immediate(2)));
      case id::vector_splice_right:
        return bind(immediate(2) == 0 ? argument(1) : splice(-immediate(2)));
      case id::vector_partial_reduce_add: return bind(reducePartly(G_ADD));
      case id::vector_partial_reduce_fadd: return !isBfloat(call_) && bind(reducePartly(G_FADD));
      case id::vector_interleave2:
      case id::vector_interleave3:
      case id::vector_interleave4:
      case id::vector_interleave5:
      case id::vector_interleave6:
      case id::vector_interleave7:
      case id::vector_interleave8: return bind(interleave(arguments(call_.arg_size())));
      case id::vector_deinterleave2:
      case id::vector_deinterleave3:
      case id::vector_deinterleave4:
      case id::vector_deinterleave5:
      case id::vector_deinterleave6:
      case id::vector_deinterleave7:
      case id::vector_deinterleave8: return bindDeinterleaved(argument(0));
      default: return isArm(context_.function().machine().arch) && translateNeonAccess(intrinsic);
    }
  }

 private:
  Value argument(unsigned at) { return context_.valueOf(call_.getOperand(at)); }
  std::span<Value> arguments(unsigned count) {
    const std::span<Value> values = context_.allocate(count);
    for (unsigned at = 0; at < count; ++at) values[at] = argument(at);
    return values;
  }
  int64_t immediate(unsigned at) const {
    const auto* const number = llvm::dyn_cast<llvm::ConstantInt>(call_.getOperand(at));
    if (number == nullptr) fail("the number of a lane must be a constant");
    return number->getSExtValue();
  }
  Type resultType() { return context_.layouts.typeOf(call_.getType()); }
  std::span<const Leaf> results() {
    return context_.layouts.leavesOf(context_.layouts.of(call_.getType()));
  }
  unsigned laneCountOf(Value vector) const { return builder_.typeOf(vector).lanes(); }

  bool bind(Value result) {
    context_.bind(&call_, result);
    return true;
  }
  /// `resultAt` gives each member of the structure.
  bool bindEach(auto resultAt) {
    const std::span<Value> members = context_.allocate(results().size());
    for (unsigned at = 0; at < members.size(); ++at) members[at] = resultAt(at);
    context_.bindLeaves(&call_, members);
    return true;
  }

  /// `laneAt` numbers the lanes of both inputs as one row. A lane past their end is undefined.
  Value shuffle(Value first, Value second, unsigned lanes, auto laneAt) {
    const Type from = builder_.typeOf(first);
    const std::span inputs = context_.allocate<Operand>(2 + lanes);
    inputs[0] = first;
    inputs[1] = second ? second : builder_.undefined(from);
    const uint64_t end = uint64_t{from.lanes()} * (second ? 2 : 1);
    for (unsigned at = 0; at < lanes; ++at) {
      const uint64_t lane = laneAt(at);
      inputs[2 + at] = Operand::ofImm(lane < end ? static_cast<int32_t>(lane) : -1);
    }
    if (lanes > 1)
      return builder_.emit(G_SHUFFLE_VECTOR, Type::vector(lanes, from.element()), inputs);
    const int32_t only = inputs[2].imm();
    if (only < 0) return builder_.undefined(from.element());
    return context_.lanesOf(inputs[only / from.lanes()].value())[only % from.lanes()];
  }

  Value slice(Value vector, uint64_t first, unsigned lanes) {
    if (first == 0 && lanes == laneCountOf(vector)) return vector;
    return shuffle(vector, {}, lanes, [&](unsigned at) { return first + at; });
  }

  /// All have one type. Their lanes are taken in the order that `laneAt` gives.
  Value combine(std::span<const Value> parts, auto laneAt) {
    const unsigned lanes = parts.size() * laneCountOf(parts[0]);
    const std::span<Value> rest = context_.copy(parts);
    size_t count = rest.size();
    for (; count > 2; count = (count + 1) / 2) {
      for (size_t at = 0; at < count; at += 2) {
        rest[at / 2] = shuffle(rest[at], at + 1 < count ? rest[at + 1] : Value(),
                               2 * laneCountOf(rest[at]), std::identity());
      }
    }
    return shuffle(rest[0], rest[1], lanes, laneAt);
  }

  Value interleave(std::span<const Value> parts) {
    const unsigned lanes = laneCountOf(parts[0]);
    return combine(parts,
                   [&](unsigned at) { return at % parts.size() * lanes + at / parts.size(); });
  }

  bool bindDeinterleaved(Value whole) {
    const size_t count = results().size();
    return bindEach([&](unsigned part) {
      return shuffle(whole, {}, laneCountOf(whole) / count,
                     [&](unsigned at) { return part + at * count; });
    });
  }

  /// The place of a scalable part counts in units of `vscale`.
  uint64_t firstLane(unsigned at, const llvm::Type& part) {
    return immediate(at) * (part.isScalableTy() ? context_.layouts.vscale() : 1);
  }

  Value insert() {
    const uint64_t first = firstLane(2, *call_.getOperand(1)->getType());
    const Value whole = argument(0);
    const Value part = argument(1);
    const unsigned lanes = laneCountOf(whole);
    return shuffle(whole, slice(part, 0, lanes), lanes, [&](unsigned at) {
      return at - first < laneCountOf(part) ? lanes + at - first : at;
    });
  }

  /// A negative start counts from the end of the first input.
  Value splice(int64_t start) {
    const std::span<const Value> inputs = arguments(2);
    const unsigned lanes = laneCountOf(inputs[0]);
    return shuffle(inputs[0], inputs[1], lanes,
                   [&](unsigned at) { return (start < 0 ? lanes + start : start) + at; });
  }

  Value laneNumbers(Type type) {
    const std::span<Value> lanes = context_.allocate(type.lanes());
    for (unsigned at = 0; at < lanes.size(); ++at)
      lanes[at] = builder_.constant(type.element(), at);
    return context_.fromLanes(type, lanes);
  }

  Value splat(Type type, Value element) {
    return type.isVector() ? builder_.splat(type, element) : element;
  }

  Value activeLanes() {
    const std::span<const Value> bounds = arguments(2);
    const Value left = builder_.binary(G_USUBSAT, bounds[1], bounds[0]);
    // No vector has more lanes than 32 bits can count, and narrow lanes take fewer registers.
    const Value capped = builder_.typeOf(left).bits() > 32
                             ? builder_.binary(G_UMIN, left, resultType().lanes())
                             : left;
    const Type type = resultType().withElement(mir::s32);
    const Value count = splat(type, builder_.resize(G_ZEXT, mir::s32, capped));
    return builder_.compare(mir::Predicate::Ult, laneNumbers(type), count);
  }

  /// Which lanes go to which sum is left open.
  Value reducePartly(mir::Opcode add) {
    Value sums = argument(0);
    const Value terms = argument(1);
    const unsigned lanes = laneCountOf(sums);
    for (unsigned first = 0; first < laneCountOf(terms); first += lanes)
      sums = builder_.binary(add, sums, slice(terms, first, lanes));
    return sums;
  }

  /// The names are such as "ld2", "ld1x2", "ld2r" and "st2lane". The address comes last.
  bool translateNeonAccess(id::ID intrinsic) {
    if (intrinsic == id::not_intrinsic) return false;
    llvm::StringRef name = id::getBaseName(intrinsic);
    const bool isLoad = name.consume_front("llvm.aarch64.neon.ld");
    if (!isLoad && !name.consume_front("llvm.aarch64.neon.st")) return false;
    const Value address = argument(call_.arg_size() - 1);
    const auto element = [&](Type vector, unsigned at) {
      return builder_.pointerAdd(address, int64_t{at} * vector.element().bytes());
    };
    if (name.ends_with("lane")) {
      const std::span<const Value> vectors = arguments(call_.arg_size() - 2);
      const Type type = builder_.typeOf(vectors[0]);
      const Value lane =
          builder_.constant(mir::s64, immediate(vectors.size()) & (type.lanes() - 1));
      if (isLoad) {
        return bindEach([&](unsigned at) {
          const Value loaded = builder_.load(type.element(), element(type, at), {});
          return type.isVector()
                     ? builder_.emit(G_INSERT_VECTOR_ELT, type, {vectors[at], loaded, lane})
                     : loaded;
        });
      }
      for (unsigned at = 0; at < vectors.size(); ++at) {
        const Value stored = type.isVector() ? builder_.emit(G_EXTRACT_VECTOR_ELT, type.element(),
                                                             {vectors[at], lane})
                                             : vectors[at];
        builder_.store(stored, element(type, at), {});
      }
      return true;
    }
    const bool isInOrder = name.starts_with("1x");
    if (!isLoad) {
      const std::span<const Value> vectors = arguments(call_.arg_size() - 1);
      builder_.store(isInOrder ? combine(vectors, std::identity()) : interleave(vectors), address,
                     {});
      return true;
    }
    const Type type = results()[0].type;
    if (isInOrder)
      return bindEach(
          [&](unsigned at) { return builder_.load(type, element(type, at * type.lanes()), {}); });
    if (name.ends_with("r")) {
      return bindEach([&](unsigned at) {
        return splat(type, builder_.load(type.element(), element(type, at), {}));
      });
    }
    return bindDeinterleaved(
        builder_.load(Type::vector(results().size() * type.lanes(), type.element()), address, {}));
  }

  Context& context_;
  mir::Builder& builder_;
  const llvm::CallInst& call_;
};

}  // namespace

bool translateShuffleIntrinsic(Context& context, const llvm::CallInst& call, unsigned intrinsic) {
  return Shuffler(context, call).translate(intrinsic);
}

}  // namespace lathe::jit::translate

#include "mir/build/atomic_updates.h"
#include "opt/expansions.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// What a loop starts with. It may be torn, since a wrong guess only costs another round.
Value guess(Builder& builder, Type type, Value pointer, Access access) {
  access.ordering = type.bits() <= 64 ? Ordering::Monotonic : Ordering::NotAtomic;
  return builder.load(type, pointer, access);
}

/// What an update or a compare-exchange writes over `old`. Both are integers.
Value updated(Builder& builder, Inst atomic, Value old) {
  const Value typed = builder.castBits(builder.typeOf(atomic.def()), old);
  const Value next = atomic.defCount == 1
                         ? buildUpdate(builder, atomic.opcode, typed, atomic.use(1))
                         : builder.select(builder.compare(Predicate::Eq, typed, atomic.use(1)),
                                          atomic.use(2), typed);
  return builder.castBits(builder.typeOf(old), next);
}

}  // namespace

void expandAtomicUpdate(SsaEditor& editor, Inst update) {
  const Type type = editor.typeOf(update.def());
  const Value pointer = update.use(0);
  const Variable seen =
      editor.startWith(guess(editor, Type::scalar(type.bits()), pointer, update.access()));

  const BlockId header = editor.enterNewBlock();
  const Value old = editor.read(seen);
  const Flagged found =
      buildCompareExchange(editor, pointer, old, updated(editor, update, old), update.access());
  editor.write(seen, found.value);
  editor.repeatUntil(found.flag, header, kProbabilityOfExchange);
  editor.replace(update.def(), editor.castBits(type, old));
}

void expandNarrowAtomic(SsaEditor& editor, Inst atomic) {
  const Type type = editor.typeOf(atomic.def());
  const Type pointer = editor.typeOf(atomic.use(0));
  const Type address = Type::scalar(pointer.bits());
  const Value word = editor.emit(G_PTRMASK, pointer, {atomic.use(0), editor.constant(address, -4)});
  const Value low = editor.resize(G_ZEXT, s32, editor.cast(G_PTRTOINT, address, atomic.use(0)));
  const Value shift = editor.binary(G_SHL, editor.binary(G_AND, low, 3), 3);
  Access access = atomic.access();
  access.align = Align(4);
  const Variable seen = editor.startWith(guess(editor, s32, word, access));

  const BlockId header = editor.enterNewBlock();
  const Value before = editor.read(seen);
  const Value old =
      editor.resize(G_ZEXT, Type::scalar(type.bits()), editor.binary(G_LSHR, before, shift));
  const Value change =
      editor.resize(G_ZEXT, s32, editor.binary(G_XOR, updated(editor, atomic, old), old));
  const Value changed = editor.binary(G_XOR, before, editor.binary(G_SHL, change, shift));
  const Flagged found = buildCompareExchange(editor, word, before, changed, access);
  editor.write(seen, found.value);
  editor.repeatUntil(found.flag, header);

  editor.replace(atomic.def(), editor.castBits(type, old));
  if (atomic.defCount == 2)
    editor.replace(atomic.def(1), editor.compare(Predicate::Eq, old, atomic.use(1)));
}

}  // namespace lathe::opt

// The code always starts from the first column, since columns of fixed size cost next to nothing.
// On meeting anything unusual it leaves the tuple to PostgreSQL, which goes on after the columns
// that the slot had before. So each of those must be right at every step.
#include "tools/postgres/deform.h"

namespace lathe::postgres {
namespace {

/// Beyond this, the code would fill the instruction cache.
constexpr int kMostColumns = 256;

struct SlotFields {
  int64_t tuple;
  int64_t offset;
};

std::optional<SlotFields> fieldsOf(const TupleTableSlotOps* kind) {
  if (kind == &TTSOpsHeapTuple || kind == &TTSOpsBufferHeapTuple)
    return SlotFields{offsetof(HeapTupleTableSlot, tuple), offsetof(HeapTupleTableSlot, off)};
  if (kind == &TTSOpsMinimalTuple)
    return SlotFields{offsetof(MinimalTupleTableSlot, tuple), offsetof(MinimalTupleTableSlot, off)};
  return std::nullopt;
}

int64_t alignmentOf(const FormData_pg_attribute& column) {
  return static_cast<int64_t>(att_align_nominal(1, column.attalign));
}

class Deformer {
 public:
  Deformer(Emitter& emitter, const ExprEvalStep& step, Value slot, Block giveUp)
      : e_(emitter),
        description_(step.d.fetch.known_desc),
        count_(step.d.fetch.last_var),
        isInBuffer_(step.d.fetch.kind == &TTSOpsBufferHeapTuple),
        slot_(slot),
        giveUp_(giveUp) {}

  void emit(SlotFields fields, bool expectsNulls) {
    const Value tuple = e_.load(Type::Ptr, slot_, fields.tuple);
    header_ = e_.load(Type::Ptr, tuple, offsetof(HeapTupleData, t_data));
    if (isInBuffer_) prefetchAhead(tuple);
    const Value present =
        e_.load(Type::U16, header_, offsetof(HeapTupleHeaderData, t_infomask2)) & HEAP_NATTS_MASK;
    e_.exitIf(present < count_, giveUp_, Emitter::kRarely);
    data_ = header_ + e_.load(Type::U8, header_, offsetof(HeapTupleHeaderData, t_hoff));
    values_ = e_.load(Type::Ptr, slot_, offsetof(TupleTableSlot, tts_values));
    nulls_ = e_.load(Type::Ptr, slot_, offsetof(TupleTableSlot, tts_isnull));
    offset_ = e_.variable(Type::I64);

    const Block withNulls = expectsNulls ? e_.block() : giveUp_;
    const Block done = e_.block();
    const Value info = e_.load(Type::U16, header_, offsetof(HeapTupleHeaderData, t_infomask));
    e_.when((info & HEAP_HASNULL) != 0, [&] { e_.exitIf(hasNullColumn(), withNulls, 0.1); });
    emitColumns(false);
    if (expectsNulls) {
      e_.jump(done);
      e_.setBlock(withNulls);
      emitColumns(true);
    }
    e_.continueAt(done);
    e_.store(e_.convert(Type::U32, offset_), slot_, fields.offset);
    e_.store(e_.constant(Type::I16, count_), slot_, offsetof(TupleTableSlot, tts_nvalid));
    // The offset now means something.
    constexpr int64_t kFlags = offsetof(TupleTableSlot, tts_flags);
    e_.store(e_.load(Type::U16, slot_, kFlags) | TTS_FLAG_SLOW, slot_, kFlags);
  }

 private:
  /// A page is filled from its end, so a scan reads downwards in it, and then starts at the end of
  /// the next. A CPU does not foresee that. The next page is most often in the next buffer.
  void prefetchAhead(Value tuple) {
    constexpr int64_t kTuplesAhead = 8;
    constexpr int64_t kLine = 64;
    int64_t wanted = SizeofHeapTupleHeader;
    for (int at = 0; at < count_; ++at)
      wanted += std::max<int64_t>(TupleDescAttr(description_, at)->attlen, 4);
    const Value stride =
        (e_.convert(Type::I64, e_.load(Type::U32, tuple, offsetof(HeapTupleData, t_len))) +
         (MAXIMUM_ALIGNOF - 1)) &
        -MAXIMUM_ALIGNOF;
    const Value distance = stride * kTuplesAhead;
    const Value inPage = (header_ - e_.pointer(BufferBlocks)) & (BLCKSZ - 1);
    const Value ahead = header_ + (e_.select(inPage < distance, 2 * BLCKSZ, 0) - distance);
    for (int64_t offset = 0; offset < std::min(wanted, 8 * kLine); offset += kLine)
      e_.prefetch(ahead + offset);
  }

  /// It has a bit set for each column that is not null.
  Value bitmapByte(int column) {
    return e_.load(Type::U8, header_,
                   static_cast<int64_t>(offsetof(HeapTupleHeaderData, t_bits)) + column / 8);
  }

  Value hasNullColumn() {
    Value all = e_.constant(Type::U8, 0xff);
    for (int first = 0; first < count_; first += 8) {
      const int unwanted = 0xff << std::min(count_ - first, 8) & 0xff;
      all = all & (bitmapByte(first) | unwanted);
    }
    return all != 0xff;
  }

  void emitColumns(bool mayBeNull) {
    e_.set(offset_, 0);
    if (!mayBeNull) e_.fillBytes(nulls_, 0, count_);
    // The offset is always a multiple of this.
    int64_t known = MAXIMUM_ALIGNOF;
    for (int at = 0; at < count_; ++at) {
      const FormData_pg_attribute& column = *TupleDescAttr(description_, at);
      const int64_t place = at * int64_t{sizeof(Datum)};
      const Block next = mayBeNull ? e_.block() : Block();
      if (mayBeNull) {
        e_.when((bitmapByte(at) & (1 << at % 8)) == 0,
                [&] {
                  e_.store(e_.datum(0), values_, place);
                  e_.store(e_.flag(true), nulls_, at);
                  e_.jump(next);
                },
                0.2);
        e_.store(e_.flag(false), nulls_, at);
      }
      const int64_t alignment = alignmentOf(column);
      const int64_t padding = known < alignment ? alignment : 1;
      e_.store(column.attlen < 0 ? takeVarlena(padding) : takeFixed(column, padding), values_,
               place);
      const int64_t after = column.attlen < 0 ? 1
                                              : std::min<int64_t>(std::max(known, alignment),
                                                                  column.attlen & -column.attlen);
      known = mayBeNull ? std::min(known, after) : after;
      if (mayBeNull) e_.continueAt(next);
    }
  }

  Value alignedTo(int64_t alignment) { return (offset_ + (alignment - 1)) & -alignment; }

  Value takeFixed(const FormData_pg_attribute& column, int64_t alignment) {
    const Value start = alignedTo(alignment);
    e_.set(offset_, start + column.attlen);
    if (!column.attbyval) return data_ + start;
    // As PostgreSQL reads one byte: as a char, whose sign is the platform's.
    const Type type = column.attlen == 1   ? typeOf<char>()
                      : column.attlen == 2 ? Type::I16
                      : column.attlen == 4 ? Type::I32
                                           : Type::I64;
    return e_.convert(kDatum, e_.load(type, data_ + start));
  }

  /// A short one has an odd first byte and no padding. A first byte of 1 starts a TOAST pointer.
  Value takeVarlena(int64_t alignment) {
    const Variable size = e_.variable(Type::I64);
    const Value first = e_.convert(Type::I64, e_.load(Type::U8, data_ + offset_));
    e_.exitIf(first == 1, giveUp_, Emitter::kRarely);
    e_.set(size, first >> 1);
    e_.when((first & 1) == 0,
            [&] {
              e_.set(offset_, alignedTo(alignment));
              e_.set(size, e_.convert(Type::I64, e_.load(Type::U32, data_ + offset_) >> 2));
            },
            0.05);
    const Value start = e_.get(offset_);
    e_.set(offset_, start + size);
    return data_ + start;
  }

  Emitter& e_;
  TupleDesc description_;
  int count_;
  bool isInBuffer_;
  Value slot_;
  Block giveUp_;
  Value header_;
  Value data_;
  Value values_;
  Value nulls_;
  Variable offset_;
};

bool isCompilable(const ExprEvalStep& step) {
  const auto& fetch = step.d.fetch;
  if (!fetch.fixed || fetch.known_desc == nullptr ||
      fetch.last_var > std::min(kMostColumns, fetch.known_desc->natts))
    return false;
  for (int at = 0; at < fetch.last_var; ++at) {
    // A C string's length is nowhere.
    if (TupleDescAttr(fetch.known_desc, at)->attlen < -1) return false;
  }
  return true;
}

}  // namespace

void emitFetch(Emitter& e, const ExprEvalStep& step, Value slot, DeformOptions options) {
  const int count = step.d.fetch.last_var;
  const Block done = e.block();
  e.exitIf(e.load(Type::I16, slot, offsetof(TupleTableSlot, tts_nvalid)) >= count, done, 0.3);
  const std::optional<SlotFields> fields =
      options.isCompiled && isCompilable(step) ? fieldsOf(step.d.fetch.kind) : std::nullopt;
  if (fields) {
    const Block giveUp = e.block();
    e.exitIf(
        e.load(Type::Ptr, slot, offsetof(TupleTableSlot, tts_ops)) != e.pointer(step.d.fetch.kind),
        giveUp, Emitter::kRarely);
    // For a grouping set, PostgreSQL makes nulls of some columns that it has read.
    if (options.hasGroupingSets)
      e.exitIf(e.load(Type::I16, slot, offsetof(TupleTableSlot, tts_nvalid)) != 0, giveUp);
    Deformer(e, step, slot, giveUp).emit(*fields, options.expectsNulls);
    e.jump(done);
    e.setBlock(giveUp);
  }
  e.callHost(slot_getsomeattrs_int, {slot, count});
  e.continueAt(done);
}

bool holdsNulls(const TupleTableSlot* slot, int columns) {
  return slot != nullptr && slot->tts_nvalid >= columns &&
         std::memchr(slot->tts_isnull, true, columns) != nullptr;
}

}  // namespace lathe::postgres

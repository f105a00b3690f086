// Accesses of every size and alignment to each kind of memory, directly and through flat pointers.
#include "mixing.h"

typedef u16 Halves __attribute__((ext_vector_type(2)));
typedef struct __attribute__((packed)) {
  i8 tag;
  u32 word;
  u64 pair;
  u16 rest[5];
} Record;

SHARED u64 shared[kGroupSize][4];
static u32 counts[kGroups * kGroupSize] = {1, 2, 3};
static const char* const kNames[3] = {"one", "two", "three"};

INLINE u32 exercise(u8* bytes, GLOBAL const u32* in, u32 i) {
  u32 hash = 0, x = in[i];
  __builtin_memcpy(bytes, (const u32*)in + i, 32);
  bytes[x & 31] = x >> 16;
  ((u16*)bytes)[x >> 8 & 15] = x >> 16;
  Record* record = (Record*)(bytes + x % 8);
  record->pair += record->word + record->tag;
  MIX(((i16*)bytes)[x >> 4 & 15] + ((i8*)bytes)[x >> 12 & 31]);
  MIX(__builtin_bit_cast(u32, (Halves){((u16*)bytes)[x >> 20 & 15], bytes[x >> 24 & 31]}));
  MIX(((u64*)bytes)[0] ^ ((u64*)bytes)[3]);
  return hash;
}

NOINLINE u32 exercise_flat(u8* bytes, GLOBAL const u32* in, u32 i) {
  return exercise(bytes, in, i);
}

RUN {
  u32 i = global_id();
  u64 own[4];
  u8 *local = (u8*)shared[local_id()], *global = (u8*)(out + 2048 + i % 256 * 8);
  u32 hash = exercise((u8*)own, in, i) + 3 * exercise(local, in, i + 1);
  if (i < 256) MIX(exercise(global, in, i + 2));
  MIX(exercise_flat(i % 3 == 0 ? local : i % 3 == 1 && i < 256 ? global : (u8*)own, in, i + 3));
  counts[i] += n;
  MIX(counts[i] + kNames[i % 3][2] + kNames[n % 3][1]);
  out[i] = hash;
}

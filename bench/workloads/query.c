// What a query compiler emits: filter, hash join and grouping with checked decimal arithmetic.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { kOrders = 1 << 14, kItems = 1 << 17, kGroups = 64 };
struct Order {
  int32_t key, date, next;
  uint8_t priority;
};
struct Item {
  int32_t order, quantity;
  int64_t price;
  int16_t discount;
  uint8_t flag;
  float weight;
};
struct Group {
  __int128 revenue;
  int64_t count;
  double weight;
};

static struct Order orders[kOrders];
static struct Item items[kItems];
static int32_t buckets[kOrders];
static struct Group groups[kGroups];

static uint32_t bucket_of(int32_t key) { return key * 0x9e3779b97f4a7c15ull >> 50; }

static void build(int32_t min_date) {
  for (int i = 0; i < kOrders; i++) buckets[i] = -1;
  for (int i = 0; i < kOrders; i++) {
    if (orders[i].date < min_date) continue;
    orders[i].next = buckets[bucket_of(orders[i].key)];
    buckets[bucket_of(orders[i].key)] = i;
  }
}

static void probe(int32_t max_quantity) {
  for (const struct Item* item = items; item < items + kItems; item++) {
    if (item->quantity > max_quantity) continue;
    for (int32_t at = buckets[bucket_of(item->order)]; at >= 0; at = orders[at].next) {
      if (orders[at].key != item->order) continue;
      int64_t revenue;
      if (__builtin_mul_overflow(item->price, 100 - item->discount, &revenue)) abort();
      struct Group* group = &groups[orders[at].priority * 8 + item->flag];
      if (__builtin_add_overflow(group->revenue, (__int128)(revenue / 100) * item->quantity,
                                 &group->revenue))
        abort();
      group->count++;
      group->weight += item->weight;
    }
  }
}

int main(void) {
  uint64_t state = 88172645463325252ull;
#define NEXT (state ^= state << 13, state ^= state >> 7, state ^= state << 17)
  for (int i = 0; i < kOrders; i++) {
    NEXT;
    orders[i] = (struct Order){i * 3, state % 2500, -1, state >> 61};
  }
  for (int i = 0; i < kItems; i++) {
    NEXT;
    items[i] = (struct Item){i / 8 * 3,  state % 50,  state >> 24,
                             state % 11, state >> 61, state % 1000 / 8.0f};
  }
  for (int round = 0; round < 200; round++) {
    build(round);
    probe(48 + round % 2);
  }
  for (int i = 0; i < kGroups; i += 9)
    printf("%lld %.3f\n", (long long)(groups[i].revenue / groups[i].count), groups[i].weight);
}

// Runs a kernel on the host, with a thread for each work-item of a group. Standard input is `in`,
// and standard output is `out`.
#include <pthread.h>
#include <stdio.h>

#include "kernel.h"

RUN;

static u32 in[kWords], out[kWords];
static _Thread_local u32 item, group;
static pthread_barrier_t gate;

u32 local_id(void) { return item; }
u32 group_id(void) { return group; }
u32 group_size(void) { return kGroupSize; }
void barrier(void) { pthread_barrier_wait(&gate); }

static void* work_item(void* id) {
  item = (u64)id;
  // The groups share one copy of the LDS, so they take turns.
  for (group = 0; group < kGroups; group++) {
    run(out, in, 500);
    barrier();
  }
  return NULL;
}

int main(void) {
  if (fread(in, sizeof in, 1, stdin) != 1) return 1;
  pthread_barrier_init(&gate, NULL, kGroupSize);
  pthread_t threads[kGroupSize];
  for (u64 i = 0; i < kGroupSize; i++) {
    if (pthread_create(&threads[i], NULL, work_item, (void*)i) != 0) return 1;
  }
  for (u64 i = 0; i < kGroupSize; i++) pthread_join(threads[i], NULL);
  return fwrite(out, sizeof out, 1, stdout) != 1;
}

// A qemu plugin that prints how many instructions a program with one thread has executed.
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

// Debian ships no header for the plugin interface. This is the part in use, of its version 1.
typedef uint64_t PluginId;
typedef struct Block Block;
void qemu_plugin_register_vcpu_tb_trans_cb(PluginId, void (*)(PluginId, Block*));
void qemu_plugin_register_vcpu_tb_exec_inline(Block*, int operation, void* counter, uint64_t step);
void qemu_plugin_register_atexit_cb(PluginId, void (*)(PluginId, void*), void* context);
size_t qemu_plugin_tb_n_insns(const Block*);
enum { kAdd = 0 };

const int qemu_plugin_version = 1;

static uint64_t executed;

static void countBlock(PluginId id, Block* block) {
  qemu_plugin_register_vcpu_tb_exec_inline(block, kAdd, &executed, qemu_plugin_tb_n_insns(block));
}

static void report(PluginId id, void* context) { fprintf(stderr, "%" PRIu64 "\n", executed); }

int qemu_plugin_install(PluginId id, const void* system, int count, char** arguments) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, countBlock);
  qemu_plugin_register_atexit_cb(id, report, NULL);
  return 0;
}

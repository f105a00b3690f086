#include "runtime/object_file.h"

#include <elf.h>

#include <algorithm>

#include "runtime/gpu/code_object/relocatable.h"
#include "runtime/gpu/code_object/writer.h"
#include "runtime/object/architecture.h"
#include "runtime/object/elf_writer.h"

namespace lathe::runtime {

std::string writeElf(const Object& object) {
  if (isGpu(object.arch))
    return object.gpuAbi == GpuAbi::Hsa ? writeCodeObject(object) : writeDriverObject(object);
  const ArchInfo& arch = infoOf(object.arch);
  const bool extendsElf = std::ranges::any_of(object.symbols, &Symbol::isIndirect) ||
                          std::ranges::any_of(object.sections, &Section::isRetained);
  const uint8_t abi = extendsElf ? ELFOSABI_GNU : ELFOSABI_NONE;
  return writeRelocatable(object, {.header = {.machine = arch.elfMachine, .osAbi = abi},
                                   .relocationTypes = arch.elfRelocationTypes});
}

}  // namespace lathe::runtime

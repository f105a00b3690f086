lathe_add_library(runtime
  SOURCES architecture.cpp debugger.cpp elf_writer.cpp host_features.cpp linker.cpp loader.cpp
          mapping.cpp object.cpp patch_sites.cpp perf_map.cpp printable.cpp process_locks.cpp
          process_symbols.cpp stack_maps.cpp stopped_frame.cpp symbol_binding.cpp
          thread_storage.cpp unwind_table.cpp
          code_object/kernel_records.cpp code_object/needs.cpp code_object/shared_object.cpp
          code_object/writer.cpp
          debug/debugger_list.cpp
          loader/code_heap.cpp loader/code_sync.cpp loader/dual_mapped_zone.cpp
          loader/dynamic_object.cpp loader/exit_handlers.cpp loader/range_allocator.cpp
          loader/region.cpp loader/thread_copies.cpp loader/zone.cpp
          sites/site_code.cpp
          unwind/frame_registration.cpp unwind/search_table.cpp
  USES lathe_support ${CMAKE_DL_LIBS})

lathe_add_library(asmjit_hooks SOURCES asmjit_hooks.cpp USES asmjit::asmjit)

add_subdirectory(hsa)

lathe_add_library(
  runtime
  SOURCES debug/debugger.cpp debug/debugger_list.cpp debug/perf_map.cpp debug/printable.cpp
          gpu/code_object/contents.cpp gpu/code_object/driver_records.cpp
          gpu/code_object/kernel_records.cpp gpu/code_object/launch_registers.cpp
          gpu/code_object/metadata_note.cpp gpu/code_object/needs.cpp
          gpu/code_object/relocatable.cpp
          gpu/code_object/shared_object.cpp gpu/code_object/writer.cpp
          loader/code_heap.cpp loader/code_sync.cpp loader/dual_mapped_zone.cpp
          loader/dynamic_object.cpp loader/exit_handlers.cpp loader/function_lists.cpp
          loader/host_features.cpp
          loader/linker.cpp loader/loader.cpp loader/mapping.cpp loader/process_locks.cpp
          loader/process_symbols.cpp loader/range_allocator.cpp loader/region.cpp
          loader/symbol_binding.cpp loader/thread_copies.cpp loader/thread_storage.cpp
          loader/zone.cpp
          object/architecture.cpp object/elf_writer.cpp object/object.cpp object_file.cpp
          sites/patch_sites.cpp sites/site_code.cpp sites/stack_maps.cpp sites/stopped_frame.cpp
          unwind/frame_registration.cpp unwind/search_table.cpp unwind/unwind_table.cpp
  USES lathe_support ${CMAKE_DL_LIBS})

lathe_add_library(asmjit_hooks SOURCES loader/asmjit_hooks.cpp USES asmjit::asmjit)

add_subdirectory(gpu/hsa)

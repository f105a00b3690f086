# The tests that run AArch64 code under qemu. `./dev test` turns them on.
set(LATHE_ARM64_ROOT "" CACHE PATH "Where Debian's arm64 asmjit, GoogleTest and LLVM are unpacked")
if(NOT LATHE_ARM64_ROOT)
  return()
endif()

include(../../TargetTests.cmake)
find_program(LATHE_QEMU qemu-aarch64 REQUIRED)
find_program(LATHE_ARM64_GCC aarch64-linux-gnu-gcc REQUIRED)
find_program(LATHE_ARM64_GXX aarch64-linux-gnu-g++ REQUIRED)
set(launcher ${LATHE_QEMU} -L /usr/aarch64-linux-gnu)
set(linker ${CMAKE_C_COMPILER} --target=aarch64-linux-gnu -fuse-ld=lld)
set(lathe_arm64_launcher ${launcher} PARENT_SCOPE)
set(lathe_arm64_linker ${linker} PARENT_SCOPE)

foreach(target aarch64 arm64-apple-macosx)
  lathe_add_text_tests(TARGET ${target} FOLDERS examples tests/run LINKER ${linker}
                       LAUNCHER ${launcher})
endforeach()

lathe_add_abi_test(aarch64 TRIPLE aarch64-linux-gnu REFERENCE ${LATHE_ARM64_GCC} LINKER ${linker}
                   LAUNCHER ${launcher})
# With this triple clang follows Apple's convention, but writes ELF.
lathe_add_abi_test(arm64-apple-macosx TRIPLE arm64-apple-macosx
                   REFERENCE ${LLVM_TOOLS_BINARY_DIR}/clang --target=arm64-apple-macosx-elf
                   LINKER ${linker} LAUNCHER ${launcher})
lathe_add_cxx_test(aarch64 TRIPLE aarch64-linux-gnu LINKER ${LATHE_ARM64_GXX} LAUNCHER ${launcher})
lathe_add_script_test(import aarch64 LINKER ${linker} LAUNCHER ${launcher})
lathe_add_script_test(asm aarch64 LINKER ${linker} LAUNCHER ${launcher})

# Debian has no sanitizers for the other CPU.
if(LATHE_IS_SANITIZED)
  return()
endif()

# Appends the sources of a library, and of those that it uses, to `sources` and `seen`.
function(lathe_collect_sources library)
  if(NOT library MATCHES "^lathe_" OR library STREQUAL lathe_headers OR library IN_LIST seen)
    return()
  endif()
  list(APPEND seen ${library})
  get_target_property(folder ${library} SOURCE_DIR)
  get_target_property(files ${library} SOURCES)
  list(TRANSFORM files PREPEND ${folder}/ REGEX "^[^/]")
  list(APPEND sources ${files})
  get_target_property(used ${library} LINK_LIBRARIES)
  foreach(each ${used})
    lathe_collect_sources(${each})
  endforeach()
  return(PROPAGATE sources seen)
endfunction()

# The core once more, for AArch64. Clang compiles for any target, so it needs no build of its own.
# It cannot share the host's precompiled headers, and the host's build gives the warnings.
lathe_collect_sources(lathe_api)
set(arm64_flags --target=aarch64-linux-gnu -O0 -w -mbranch-protection=standard
                -idirafter ${LATHE_ARM64_ROOT}/usr/include)
add_library(arm64_core OBJECT ${sources})
target_include_directories(arm64_core PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(arm64_core PUBLIC ${arm64_flags})
target_link_libraries(arm64_core PUBLIC lathe_headers)
target_compile_definitions(arm64_core PRIVATE ASMJIT_STATIC)
target_precompile_headers(arm64_core PRIVATE ${lathe_common_headers})
# The linters have these files from the host's build.
set_target_properties(arm64_core PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(arm64-tests hardware_test.cpp in_process_test.cpp ../api/runtime_test.cpp
                           ../host/exit_handlers_test.cpp ../host/sites_test.cpp)
set_target_properties(arm64-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(arm64-tests PRIVATE --target=aarch64-linux-gnu LINKER:--wrap=syscall)
foreach(library asmjit gtest_main gtest)
  list(APPEND arm64_libraries ${LATHE_ARM64_ROOT}/usr/lib/aarch64-linux-gnu/lib${library}.a)
endforeach()
target_link_libraries(arm64-tests PRIVATE arm64_core ${arm64_libraries})
# The architecture's own way to sign addresses is very slow to emulate.
add_test(NAME aarch64/in_process
         COMMAND ${launcher} -cpu max,pauth-impdef=on $<TARGET_FILE:arm64-tests>)

set(executor ${LATHE_ARM64_ROOT}/usr/lib/llvm-${LLVM_VERSION_MAJOR}/bin/llvm-jitlink-executor)
add_test(NAME aarch64/executor
         COMMAND lathe run ${PROJECT_SOURCE_DIR}/examples/primes.mir
                 --executor "'${LATHE_QEMU}' -L '${LATHE_ARM64_ROOT}' '${executor}'")
set_tests_properties(aarch64/executor PROPERTIES PASS_REGULAR_EXPRESSION "^Primes below 100: 2 .* 97\n$")

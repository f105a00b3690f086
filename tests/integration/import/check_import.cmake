# Has llc translate programs that check their own results, compiles its MIR, and runs them.
#   LATHE, TOOLS   the command, and the folder with clang and llc
#   CPU            x86_64 or aarch64
#   LINKER         the command that links C, and LAUNCHER, if set, the one that runs a program
#   WORK           a folder for the files
include(${CMAKE_CURRENT_LIST_DIR}/../run.cmake)

# Further arguments are objects to link with.
function(check ir name)
  message(STATUS ${name})
  run(${TOOLS}/llc -mtriple=${CPU}-linux-gnu -O0 -global-isel -global-isel-abort=2
      -relocation-model=pic -stop-after=irtranslator ${ir} -o ${name}.mir)
  run(${LATHE} compile --verify ${name}.mir -o ${name}.o)
  run(${LINKER} ${name}.o ${ARGN} -o ${name} -lm -latomic)
  run(${LAUNCHER} ./${name})
endfunction()

file(MAKE_DIRECTORY ${WORK})
set(here ${CMAKE_CURRENT_LIST_DIR})
set(clang ${TOOLS}/clang --target=${CPU}-linux-gnu -fPIC -c)
run(${clang} -O2 -DNATIVE ${here}/conventions.c -o native.o)
foreach(level O0 O2)
  run(${clang} -${level} -g -emit-llvm ${here}/conventions.c -o ${level}.bc)
  check(${level}.bc conventions-${level} native.o)
endforeach()

# These are the programs that LLVM translates in full.
set(programs address_arithmetic atomics block_addresses blocks_out_of_order
             bulk_memory constant_expressions dynamic_allocas
             hint_intrinsics linkage_and_aliases setjmp_keeps_allocas switches vector_lanes)
if(CPU STREQUAL aarch64)
  list(APPEND programs aggregates_as_leaves float_intrinsics integer_intrinsics masked_memory)
  check(${here}/jumps.ll jumps)
endif()
foreach(name ${programs})
  check(${here}/../../run/ir/${name}.ll ${name})
endforeach()

# Compiles the CPU's program of inline asm from IR of both kinds, at both levels, and runs it.
#   LATHE, TOOLS   the command, and the folder with clang
#   CPU            x86_64 or aarch64
#   LINKER         the command that links C, and LAUNCHER, if set, the one that runs a program
#   WORK           a folder for the files
include(${CMAKE_CURRENT_LIST_DIR}/../run.cmake)

file(MAKE_DIRECTORY ${WORK})
foreach(ir_level -O0 -O2)
  run(${TOOLS}/clang --target=${CPU}-linux-gnu -fPIC ${ir_level} -c -emit-llvm
      ${CMAKE_CURRENT_LIST_DIR}/${CPU}.c -o program.bc)
  foreach(level -O0 -O2)
    run(${LATHE} compile --verify ${level} program.bc -o program.o)
    run(${LINKER} program.o -o program)
    run(${LAUNCHER} ./program)
  endforeach()
  if(NOT LAUNCHER)
    run(${LATHE} run program.bc)
  endif()
endforeach()

# Builds calls.c, conventions.c and programs of random signatures with Lathe and with another
# compiler, links the two halves of each and runs it. The environment variable LATHE_ABI_SEEDS asks
# for more than one random program.
#   LATHE, CLANG   the two commands; clang makes Lathe's IR
#   GENERATOR      the command that writes a program for a seed
#   VECTOR_GENERATOR, LLC   the same for IR with odd vectors, and what compiles its other half
#   TRIPLE         the convention under test
#   REFERENCE      the command that compiles the other half of calls.c
#   LINKER         the command that links, and LAUNCHER, if set, the one that runs the program
#   WORK           a folder for the files
set(flags -fPIC -ffp-contract=off -ffreestanding -fno-stack-protector -w
          -include ${CMAKE_CURRENT_LIST_DIR}/sides.h)

include(${CMAKE_CURRENT_LIST_DIR}/../run.cmake)

# The arguments after the source are the command for the other half.
function(check source)
  message(STATUS ${source})
  run(${ARGN} ${flags} -DREFERENCE -c ${source} -o reference.o)
  foreach(level -O0 -O2)
    run(${CLANG} --target=${TRIPLE} ${flags} ${level} -emit-llvm -c ${source} -o calls.bc)
    run(${LATHE} compile --verify calls.bc -o lathe.o)
    run(${LINKER} reference.o lathe.o -o calls)
    run(${LAUNCHER} ./calls)
  endforeach()
endfunction()

# Clang's own callers and callees disagree on some of Apple's extra arguments. A program that has
# such a call can tell nothing about Lathe.
function(check_if_sound source)
  run(${ARGN} ${flags} -DREFERENCE -c ${source} -o reference.o)
  run(${ARGN} ${flags} -c ${source} -o clang.o)
  run(${LINKER} reference.o clang.o -o calls)
  execute_process(COMMAND ${LAUNCHER} ./calls WORKING_DIRECTORY ${WORK} RESULT_VARIABLE status
                  OUTPUT_QUIET)
  if(status EQUAL 0)
    check(${source} ${ARGN})
  else()
    message(STATUS "clang disagrees with itself on ${source}")
  endif()
endfunction()

function(check_vectors seed features)
  message(STATUS "vectors of seed ${seed} with ${features}")
  foreach(side lathe reference)
    run(${VECTOR_GENERATOR} ${seed} 25 ${side} ${features} OUTPUT_FILE ${WORK}/${side}.ll)
  endforeach()
  run(${LATHE} compile --verify --target ${TRIPLE} lathe.ll -o lathe.o)
  run(${LLC} -O1 -mtriple=${elf_triple} -relocation-model=pic -filetype=obj reference.ll
      -o reference.o)
  run(${LINKER} ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/vectors.c reference.o lathe.o -o vectors)
  run(${LAUNCHER} ./vectors)
endfunction()

file(MAKE_DIRECTORY ${WORK})
check(${CMAKE_CURRENT_LIST_DIR}/calls.c ${REFERENCE} -O1)

set(seeds 1)
if(DEFINED ENV{LATHE_ABI_SEEDS})
  set(seeds $ENV{LATHE_ABI_SEEDS})
endif()
# GCC and clang disagree on some unions and over-aligned structures, and the IR is clang's. With
# "-elf" clang follows Apple's convention but writes ELF.
string(REPLACE macosx macosx-elf elf_triple ${TRIPLE})
check(${CMAKE_CURRENT_LIST_DIR}/conventions.c ${CLANG} --target=${elf_triple} -O2)
if(TRIPLE MATCHES "^x86_64")
  check(${CMAKE_CURRENT_LIST_DIR}/x86_vectors.c ${CLANG} -O1)
endif()
foreach(seed RANGE 1 ${seeds})
  run(${GENERATOR} ${seed} 30 OUTPUT_FILE ${WORK}/seed${seed}.c)
  if(seed EQUAL 1)
    check(${WORK}/seed${seed}.c ${CLANG} --target=${elf_triple})
  else()
    check_if_sound(${WORK}/seed${seed}.c ${CLANG} --target=${elf_triple})
  endif()
  file(REMOVE ${WORK}/seed${seed}.c)
  if(TRIPLE MATCHES "^x86_64")
    check_vectors(${seed} +sse2)
    check_vectors(${seed} +avx2 -DNEEDS_AVX2)
  else()
    check_vectors(${seed} +neon)
  endif()
endforeach()

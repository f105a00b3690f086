# Fetches the project from a git URL, with g++ and where LLVM cannot be found. That build would take
# minutes, so this compiles the client and plans the rest; -DFULL=ON builds and runs it all.

include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

# A repository of the working tree, which need not be committed. What a client does not need is left
# out, so that it cannot come to depend on it.
foreach(part CMakeLists.txt cmake support mir opt regbank regalloc runtime isel jit)
  file(COPY ${SOURCE}/${part} DESTINATION ${WORK}/origin)
endforeach()
set(git git -C origin -c init.defaultBranch=main -c user.name=test -c user.email=test@localhost)
run(${git} init --quiet)
run(${git} add .)
run(${git} commit --quiet --no-gpg-sign --message copy)

configure_client(fetched -DCMAKE_CXX_COMPILER=g++ -DLATHE_URL=file://${WORK}/origin
                 -DCMAKE_DISABLE_FIND_PACKAGE_LLVM=ON -DLATHE_WERROR=ON)
run(ninja -C fetched/build CMakeFiles/client.dir/tutorial.cpp.o)
execute_process(COMMAND ninja -C ${WORK}/fetched/build -t commands OUTPUT_VARIABLE output)
if(NOT output MATCHES "-o client .*liblathe\\.a" OR output MATCHES "jit/llvm|LLVM|liblathe-c")
  message(FATAL_ERROR "The client should need liblathe.a, and nothing more")
endif()

if(FULL)
  run(${CMAKE_COMMAND} --build fetched/build)
  expect_output("^43\n" fetched/build/client)
endif()

# Makes the .deb, and runs the command that is in it.

include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

run(${CMAKE_CPACK_COMMAND} --config ${BUILD}/CPackConfig.cmake -B ${WORK}
    -D CPACK_DEBIAN_COMPRESSION_TYPE=none)
file(GLOB package ${WORK}/lathe_*.deb)
expect_output("libasmjit-dev.*libllvm" dpkg-deb --field ${package} Depends)
run(dpkg-deb --extract ${package} root)
expect_output("^Lathe" root/usr/bin/lathe --version)
foreach(name jit.h liblathe.a lathe-config.cmake lathe.pc)
  file(GLOB_RECURSE found ${WORK}/root/usr/${name})
  if(NOT found)
    message(FATAL_ERROR "The package has no ${name}")
  endif()
endforeach()

# What the scripts of this folder share. Each starts with an empty folder WORK.

file(REMOVE_RECURSE ${WORK})
file(MAKE_DIRECTORY ${WORK})

# Runs a command in WORK, which must succeed, and sets `output`.
macro(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK} OUTPUT_VARIABLE output
                  ECHO_OUTPUT_VARIABLE COMMAND_ERROR_IS_FATAL ANY)
endmacro()

function(expect_output pattern)
  run(${ARGN})
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "'${ARGN}' should have printed '${pattern}'")
  endif()
endfunction()

# Configures a copy of the client project `name` and of the examples, so that no path leads back to
# the checkout.
function(configure_client name)
  file(COPY ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name} ${SOURCE}/examples DESTINATION ${WORK})
  run(${CMAKE_COMMAND} -S ${name} -B ${name}/build -G Ninja -DCMAKE_C_COMPILER=${CC} ${ARGN})
endfunction()

# The JIT provider, for the PostgreSQL whose pg_config is found or is named by -DPG_CONFIG.

find_program(PG_CONFIG pg_config)
if(NOT PG_CONFIG OR LATHE_IS_SANITIZED OR CMAKE_CROSSCOMPILING)
  return()
endif()
foreach(fact version includedir-server pkglibdir)
  execute_process(COMMAND ${PG_CONFIG} --${fact} OUTPUT_VARIABLE pg_${fact} ERROR_QUIET
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endforeach()
string(REGEX MATCH "[0-9]+" pg_version "${pg_version}")
if(NOT pg_version MATCHES "^1[5-8]$" OR NOT EXISTS ${pg_includedir-server}/postgres.h)
  message(NOTICE "lathe: no server headers of PostgreSQL 15 to 18, so no JIT provider")
  return()
endif()

add_library(lathe-postgres MODULE aggregates.cpp deform.cpp emitter.cpp expression.cpp functions.cpp
                                  interpreted_step.cpp operators.cpp provider.cpp varlena.cpp)
lathe_configure_target(lathe-postgres)
target_include_directories(lathe-postgres SYSTEM PRIVATE ${pg_includedir-server})
# PostgreSQL's macros count on both.
target_compile_options(lathe-postgres PRIVATE -fno-strict-aliasing -fwrapv)
target_link_libraries(lathe-postgres PRIVATE lathe::lathe)
target_link_options(lathe-postgres PRIVATE LINKER:--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(lathe-postgres PROPERTIES PREFIX "" OUTPUT_NAME lathe
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/postgres)

# It goes outside the prefix, so only when it is asked for by name.
install(TARGETS lathe-postgres DESTINATION ${pg_pkglibdir} COMPONENT postgres EXCLUDE_FROM_ALL)
set(LATHE_POSTGRES_VERSION ${pg_version} PARENT_SCOPE)

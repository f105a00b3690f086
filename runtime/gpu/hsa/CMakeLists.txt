lathe_add_library(hsa SOURCES code_object.cpp device.cpp dispatch.cpp library.cpp message_pack.cpp
                  USES lathe_support ${CMAKE_DL_LIBS})

# <lathe/gpu.h> is all that clients see of it.
target_sources(lathe_hsa PRIVATE ${PROJECT_SOURCE_DIR}/jit/api/gpu.cpp)
target_link_libraries(lathe_hsa PUBLIC lathe_headers)

lathe_add_library(hsa SOURCES code_object.cpp device.cpp dispatch.cpp library.cpp message_pack.cpp
                  USES lathe_support ${CMAKE_DL_LIBS})

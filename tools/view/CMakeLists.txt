add_library(lathe_view STATIC bank_report.cpp history.cpp html_page.cpp listing.cpp)
lathe_configure_target(lathe_view)
target_link_libraries(lathe_view PUBLIC lathe_tools)

find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(evinet_cli ${sources})
set_target_properties(evinet_cli PROPERTIES OUTPUT_NAME evinet)
target_link_libraries(evinet_cli PRIVATE evinet evinet_base evinet_internal CLI11::CLI11)
target_compile_options(evinet_cli PRIVATE -O0)  # Nothing here is hot, and CLI11 is slow to optimise.

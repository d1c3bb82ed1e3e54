find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(evinet_python NB_SUPPRESS_WARNINGS ask.cpp batch.cpp bindings.cpp)
target_link_libraries(evinet_python PRIVATE evinet evinet_base evinet_internal)
target_compile_definitions(evinet_python PRIVATE EVINET_VERSION="${PROJECT_VERSION}")

# With <build>/python on PYTHONPATH the package can be imported without being installed.
set(package ${CMAKE_CURRENT_BINARY_DIR}/evinet)
set_target_properties(evinet_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/evinet ${package}/bin/evinet SYMBOLIC)
file(GLOB sources CONFIGURE_DEPENDS evinet/*.py)
foreach(source ${sources})
  get_filename_component(name ${source} NAME)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

# test_cuda_loader    finding the plug-in; needs no toolkit
# test_cuda           the back end's real sources, under emulation
# test_cuda_threads   the same with ThreadSanitizer; built and run by tools/gpu-race-check.sh
# test_cuda_device    the back end on a GPU; skipped without one
# emulated/           with this folder in LD_LIBRARY_PATH, the programs of the build find an emulated GPU

function(evinet_cuda_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE evinet_test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

evinet_cuda_test_program(test_cuda_loader loader.cpp)
target_link_libraries(test_cuda_loader PRIVATE GTest::gtest_main)
add_library(evinet_foreign_plugin MODULE foreign_plugin.cpp)
set_target_properties(evinet_foreign_plugin PROPERTIES OUTPUT_NAME evinet_cuda LIBRARY_OUTPUT_DIRECTORY foreign)
target_compile_definitions(test_cuda_loader PRIVATE FOREIGN_PLUGIN_FOLDER="$<TARGET_FILE_DIR:evinet_foreign_plugin>"
                           PLUGIN_BUILT=$<TARGET_EXISTS:evinet_cuda>)
add_dependencies(test_cuda_loader evinet_foreign_plugin)
if(TARGET evinet_cuda)
  add_dependencies(test_cuda_loader evinet_cuda)
endif()
gtest_discover_tests(test_cuda_loader DISCOVERY_MODE PRE_TEST PROPERTIES LABELS cuda)

if(NOT TARGET evinet_cuda_sources)
  return()
endif()

file(GLOB contract CONFIGURE_DEPENDS ../backend/contract_*.cpp)
add_library(evinet_cuda_contract OBJECT ${contract} batches.cpp variants.cpp whole_fit.cpp)
set_target_properties(evinet_cuda_contract PROPERTIES UNITY_BUILD ON)
target_link_libraries(evinet_cuda_contract PRIVATE evinet_test_support evinet_cuda_sources)

add_library(evinet_cuda_emulation STATIC emulation/fibers.cpp emulation/libraries.cpp emulation/runtime.cpp)
set_target_properties(evinet_cuda_emulation PROPERTIES UNITY_BUILD OFF)
target_include_directories(evinet_cuda_emulation PUBLIC emulation)
target_compile_options(evinet_cuda_emulation PRIVATE -O1 -fno-sanitize=all -fcf-protection=none)
target_link_libraries(evinet_cuda_emulation PUBLIC evinet_cuda_sources PRIVATE Eigen3::Eigen)

get_target_property(emulated_sources evinet_cuda_sources EVINET_EMULATED_SOURCES)
# Builds the back end for the emulated machine with the given flags, and a test program around it.
function(evinet_emulated_test name)
  add_library(${name}_backend OBJECT ${emulated_sources})
  set_target_properties(${name}_backend PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXCLUDE_FROM_ALL ON)
  target_compile_options(${name}_backend PRIVATE $<$<CONFIG:Sanitize>:-O1> ${ARGN})
  target_link_libraries(${name}_backend PRIVATE evinet_cuda_emulation)
  evinet_cuda_test_program(${name} $<TARGET_OBJECTS:${name}_backend> $<TARGET_OBJECTS:evinet_cuda_contract>)
  target_link_libraries(${name} PRIVATE evinet_cuda_emulation GTest::gtest_main ${ARGN})
endfunction()

evinet_emulated_test(test_cuda)
target_sources(test_cuda PRIVATE counts.cpp emulated_machine.cpp)
gtest_discover_tests(test_cuda DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} TEST_PREFIX emulated.
                     PROPERTIES LABELS cuda)

if(TARGET evinet_cuda)
  evinet_emulated_test(test_cuda_threads -fsanitize=thread -g1 -O1)
  set_target_properties(test_cuda_threads PROPERTIES EXCLUDE_FROM_ALL ON)

  # The loader looks for the plug-in beside libevinet, and any library will do for the driver.
  set(folder ${PROJECT_BINARY_DIR}/emulated)
  evinet_cuda_plugin(evinet_emulated_plugin test_cuda_backend evinet_cuda_emulation)
  set_target_properties(evinet_emulated_plugin PROPERTIES OUTPUT_NAME evinet_cuda LIBRARY_OUTPUT_DIRECTORY ${folder})
  add_custom_command(TARGET evinet_emulated_plugin POST_BUILD WORKING_DIRECTORY ${folder}
    COMMAND ${CMAKE_COMMAND} -E create_symlink libevinet_cuda.so libcuda.so.1
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:evinet> $<TARGET_SONAME_FILE_NAME:evinet>
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:evinet_whole> $<TARGET_SONAME_FILE_NAME:evinet_whole>)

  evinet_cuda_test_program(test_cuda_device device_main.cpp $<TARGET_OBJECTS:evinet_cuda_contract>)
  target_link_libraries(test_cuda_device PRIVATE evinet_cuda_backend)
  add_dependencies(test_cuda_device evinet_cuda)
  add_test(NAME cuda_device COMMAND test_cuda_device WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(cuda_device PROPERTIES LABELS cuda SKIP_RETURN_CODE 77)
endif()

# The exports are tested from tests/python, which runs them. This program makes models for those tests.
add_executable(random_model random_model.cpp)
target_link_libraries(random_model PRIVATE evinet_whole)
target_compile_options(random_model PRIVATE -O0)
set_target_properties(random_model PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

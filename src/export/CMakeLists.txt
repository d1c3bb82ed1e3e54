include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

evinet_module(export LINK PkgConfig::utf8proc PkgConfig::Unpacking)
target_include_directories(evinet_export SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR})
evinet_embed(evinet_export sources kModelC templates/model.c.in kModelPython templates/model.py.in
             kDistributionPython templates/distribution.py.in)
evinet_embed(evinet_export sympy kSympyNames sympy_names.txt)

set(absence "This build has no CUDA back end.")

# What `evinet devices` says when it finds no plug-in.
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/backend/cuda_loader.cpp DIRECTORY ${PROJECT_SOURCE_DIR}/src/backend
             PROPERTY COMPILE_DEFINITIONS EVINET_PLUGIN_VERSION="${PROJECT_VERSION}" EVINET_PLUGIN_ABSENCE="${absence}")

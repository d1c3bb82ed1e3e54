// A plug-in of some other version: it knows no stamp.
#include <cstdint>

extern "C" const void* evinet_cuda_plugin(std::uint64_t /*stamp*/) { return nullptr; }

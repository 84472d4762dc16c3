// tinygltf's own code. Debian's build of it is a shared library, which a download cannot rely on.
#define TINYGLTF_IMPLEMENTATION
#include <nlohmann/json.hpp>
#include <tiny_gltf.h>

#include "io/files/temporary.hpp"

#include <random>

#include "io/error.hpp"

namespace bw::io {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() {
    std::random_device random;
    do path_ = fs::absolute(fs::temp_directory_path()) / text("bonewright-", std::hex, random(), random());
    while (!fs::create_directory(path_));
    std::error_code ignored; // not every file system has permissions
    fs::permissions(path_, fs::perms::owner_all, ignored);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

} // namespace bw::io

#pragma once

#include <filesystem>
#include <memory>

namespace bw::io {

/// A new folder that only this user can enter. The destructor removes it, with all that it holds.
class TemporaryFolder {
public:
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

/// A file that is to be read again later. If it is in a temporary folder, this keeps the folder until then.
struct RetainedFile {
    std::filesystem::path path;
    std::shared_ptr<const TemporaryFolder> folder{};
};

} // namespace bw::io

#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace bw::io {

using Content = std::function<void(std::ostream&)>;

/// Fails, with the system's reason, unless all of it reached the file. The message calls the file `name`, if given.
void write_whole(const std::filesystem::path& file, const Content& content, const std::filesystem::path& name = {});

/// A file that appears whole or not at all: it is written to a temporary file, which is renamed when it is complete.
/// On Linux that has no name until then, so that not even a kill leaves it behind.
class OutputFile {
public:
    /// Throws at once if the folder is missing, or if the file exists and may not be replaced.
    OutputFile(std::filesystem::path file, bool replace);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    void write(const Content& content);
    void commit();

private:
    void require_writable() const;
    [[nodiscard]] std::filesystem::path folder() const;

    std::filesystem::path file_;
    std::filesystem::path temporary_;
    int unnamed_ = -1; ///< the descriptor of a temporary file with no name
    bool replace_;
};

} // namespace bw::io

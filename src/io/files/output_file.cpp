#include "io/files/output_file.hpp"

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#ifdef __linux__
#include <fcntl.h>
#include <unistd.h>
#endif

#include "io/error.hpp"

namespace bw::io {

namespace fs = std::filesystem;

namespace {

[[noreturn]] void fail_to_write(const fs::path& file) {
    throw std::system_error(errno, std::generic_category(), file.string() + " cannot be written");
}

fs::path path_of_descriptor(int descriptor) { return text("/proc/self/fd/", descriptor); }

#ifdef __linux__
/// Below zero where the file system has no such files.
int open_unnamed(const fs::path& folder) {
    return fs::exists("/proc/self/fd") ? open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
}

bool give_name(int descriptor, const fs::path& name) {
    return linkat(AT_FDCWD, path_of_descriptor(descriptor).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void close_unnamed(int descriptor) { close(descriptor); }
#else
int open_unnamed(const fs::path&) { return -1; }
bool give_name(int, const fs::path&) { return false; }
void close_unnamed(int) {}
#endif

} // namespace

void write_whole(const fs::path& file, const Content& content, const fs::path& name) {
    std::ofstream out(file, std::ios::binary);
    if (out) content(out);
    if (out) out.close();
    if (!out) fail_to_write(name.empty() ? file : name);
}

OutputFile::OutputFile(fs::path file, bool replace)
    : file_(std::move(file)), temporary_(folder() / text(".bonewright-", std::random_device()(), ".part")),
      replace_(replace) {
    require_writable();
    unnamed_ = open_unnamed(folder());
}

OutputFile::~OutputFile() {
    if (unnamed_ >= 0) close_unnamed(unnamed_);
    std::error_code ignored;
    fs::remove(temporary_, ignored);
}

fs::path OutputFile::folder() const { return file_.has_parent_path() ? file_.parent_path() : "."; }

void OutputFile::require_writable() const {
    require(fs::is_directory(folder()), file_.string(), ": the folder ", folder().string(), " does not exist");
    if (!fs::exists(file_)) return;
    require(fs::is_regular_file(file_), file_.string(), " is a folder or a device, not a file");
    require(replace_, file_.string(), " exists; add --force to replace it");
}

void OutputFile::write(const Content& content) {
    write_whole(unnamed_ >= 0 ? path_of_descriptor(unnamed_) : temporary_, content, file_);
}

void OutputFile::commit() {
    require_writable();
    // A link cannot replace a file, so it gets the temporary name first.
    if (unnamed_ >= 0 && !give_name(unnamed_, temporary_)) fail_to_write(file_);
    fs::rename(temporary_, file_);
}

} // namespace bw::io

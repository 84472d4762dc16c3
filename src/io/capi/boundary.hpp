// What every function of files.h shares: its handles, and how errors and options cross the boundary.
#pragma once

#include "bonewright/files.h"
#include "core/sized_struct.hpp"
#include "io/character.hpp"
#include "io/file_problem.hpp"

struct bw_source {
    std::unique_ptr<bw::io::FileProblem> problem; ///< null for a target mesh
    bw::io::Source target_mesh{};
    std::vector<std::string> files{}; ///< that it was read from
    std::vector<std::string> clips{};
    std::vector<const char*> clip_pointers{};

    [[nodiscard]] const bw::io::Source& source() const { return problem ? problem->source() : target_mesh; }
};

struct bw_character {
    bw::io::Character character;
    std::vector<std::string> files{}; ///< that it was made of
    std::vector<uint32_t> source_meshes{};
    bool fitted_after_driving = false; ///< its other clips then lack what that job added
};

namespace bw::io {

/// Turns the exception that is being handled into a status and a message.
bw_status current_status(bw_file_error* error) noexcept;

template <class Body> bw_status guarded(bw_file_error* error, const Body& body) noexcept {
    if (error != nullptr) error->message[0] = error->cause.message[0] = '\0';
    try {
        body();
        return BW_OK;
    } catch (...) {
        return current_status(error);
    }
}

template <class T> T& needed(T* pointer, const char* name) {
    if (pointer == nullptr) throw BadInput(text(name, " is NULL"));
    return *pointer;
}

/// Gives the caller a new handle.
template <class Handle, class Make> bw_status created(Handle** out, bw_file_error* error, const Make& make) noexcept {
    return guarded(error, [&] {
        needed(out, "the place for the new handle") = nullptr;
        *out = std::make_unique<Handle>(make()).release();
    });
}

/// NULL stands for all zero.
template <class Struct> Struct read_struct(const Struct* given, const char* name) {
    if (given == nullptr) return {};
    require(is_struct_size(given->struct_size), name, ": struct_size is ", given->struct_size,
            ", which is no size of that struct");
    require(has_only_known_fields(given), name, " sets a field that this version of the library lacks");
    return struct_over(given, {});
}

template <class Struct> void write_struct(Struct* out, const Struct& value) {
    require(is_struct_size(needed(out, "info").struct_size), "info: struct_size is no size of that struct");
    fill_struct(out, out->struct_size, value);
}

inline std::string string_from(const char* given) { return given == nullptr ? "" : given; }

std::vector<std::string> strings_from(const char* const* given, size_t count, const char* name);

/// For a number that is zero if it is not given.
std::optional<double> positive_or_none(double value, const char* name);

SourceOptions reading_from(const bw_file_options* given);

} // namespace bw::io

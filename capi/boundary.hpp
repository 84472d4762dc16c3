// What every function of the C API shares: its handles, and how errors and structs cross the boundary.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "bonewright/bonewright.h"
#include "core/limits.hpp"
#include "core/sized_struct.hpp"
#include "evaluate/report.hpp"
#include "messages.hpp"
#include "model/play.hpp"
#include "model/problem.hpp"

struct bw_problem {
    bw::Problem problem;
    std::vector<std::shared_ptr<const std::vector<bw::Vec3f>>> pushed; ///< shared with the jobs that read them
    size_t frames = 0;
    size_t run_up = 0; ///< frames of the latest clip that have been skipped
};

struct bw_model {
    bw::Model model;
    std::vector<bw_faces> faces; ///< a view of each mesh's

    explicit bw_model(bw::Model from);
};

struct bw_report {
    bw::Report report;
    std::string json;
    std::string notes;

    explicit bw_report(bw::Report from);
};

namespace bw::capi {

/// Turns the exception that is being handled into a status and a message.
bw_status current_status(bw_error* error) noexcept;

template <class Body> bw_status guarded(bw_error* error, const Body& body) noexcept {
    try {
        body();
        if (error != nullptr) error->message[0] = '\0';
        return BW_OK;
    } catch (...) {
        return current_status(error);
    }
}

template <class T> T& needed(T* pointer, const char* name) {
    if (pointer == nullptr) refuse("null_argument", "{argument} is NULL", name);
    return *pointer;
}

template <class Items> auto& item(Items& items, size_t index, const char* name) {
    require(index < items.size(), "index_out_of_range", "there is no {kind} {index}: there are {count}", name, index,
            items.size());
    return items[index];
}

inline std::string name_from(const char* name) { return name == nullptr ? "" : name; }

template <class Struct> size_t size_of(const Struct* given, const char* name) {
    const size_t size = needed(given, name).struct_size;
    require(is_struct_size(size), "bad_struct_size",
            "{argument}: struct_size is {size}, which is no size of that struct", name, size);
    return size;
}

/// A caller's struct over `defaults`.
template <class Struct> Struct read_struct(const Struct* given, const char* name, Struct defaults = {}) {
    size_of(given, name);
    require(has_only_known_fields(given), "unknown_field",
            "{argument} sets a field that this version of the library lacks", name);
    return struct_over(given, defaults);
}

/// One of a caller's array of such structs. The first one's `struct_size` is the stride.
template <class Struct> Struct read_element(const Struct* given, size_t index, const char* name) {
    const size_t stride = size_of(given, name);
    return read_struct(reinterpret_cast<const Struct*>(reinterpret_cast<const char*>(given) + index * stride), name);
}

template <class Struct> void write_struct(Struct* out, const char* name, const Struct& value) {
    fill_struct(out, size_of(out, name), value);
}

/// `clip` may be BW_NO_CLIP.
ModelPose pose_of(const Model& model, int64_t clip, double seconds);

Lists read_faces(const bw_faces* faces, size_t vertices);
bw_faces view_of(const Lists& faces);

} // namespace bw::capi

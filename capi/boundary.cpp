#include "boundary.hpp"

#include <new>
#include <string_view>

#include "core/huge_pages.hpp"

namespace bw::capi {
namespace {

bw_status fail(bw_status status, const char* code, std::string_view words, bw_error* error) noexcept {
    if (error != nullptr) write_error(code, words, {}, *error);
    return status;
}

bw_status fail(bw_status status, const Error& cause, bw_error* error) noexcept {
    if (error != nullptr) write_error(cause.message().code, cause.message().text, cause.message().arguments, *error);
    return status;
}

} // namespace

bw_status current_status(bw_error* error) noexcept {
    try {
        throw;
    } catch (const BadInput& e) {
        return fail(BW_BAD_INPUT, e, error);
    } catch (const OverMemoryLimit& e) {
        return fail(BW_OVER_MEMORY_LIMIT, e, error);
    } catch (const Cancelled& e) {
        return fail(BW_CANCELLED, e, error);
    } catch (const Unavailable& e) {
        return fail(BW_UNAVAILABLE, e, error);
    } catch (const std::bad_alloc&) {
        return fail(BW_OUT_OF_MEMORY, "out_of_memory", "the system is out of memory", error);
    } catch (const Error& e) {
        return fail(BW_FAILED, e, error);
    } catch (const std::exception& e) {
        return fail(BW_FAILED, "failed", e.what(), error);
    } catch (...) {
        return fail(BW_FAILED, "callback_failed", "a callback threw an exception", error);
    }
}

Lists read_faces(const bw_faces* faces, size_t vertices) {
    Lists lists;
    if (faces == nullptr || (faces->count == 0 && faces->corner_count == 0)) return lists;
    const size_t corners = faces->corner_count;
    require(corners <= most_corners, "count_out_of_range", "the faces have {count} corners; the most is {limit}",
            corners, most_corners);
    require(faces->count > 0 && faces->count <= corners / 3 &&
                (faces->starts != nullptr || corners == 3 * faces->count),
            "bad_faces", "{corners} corners do not make {faces}{}", corners, faces->count,
            faces->starts == nullptr ? " triangles" : " faces");
    require(faces->starts == nullptr || faces->starts[0] == 0, "bad_faces", "face 0 does not start at corner 0");

    reserve_huge(lists.items, corners);
    lists.items.assign(&needed(faces->corners, "faces.corners"), faces->corners + corners);
    reserve_huge(lists.starts, faces->count + 1);
    for (size_t face = 0; face < faces->count; ++face) {
        const size_t end = face + 1 == faces->count   ? corners
                           : faces->starts == nullptr ? 3 * face + 3
                                                      : faces->starts[face + 1];
        require(end >= size_t(lists.starts.back()) + 3 && end <= corners, "bad_faces",
                "face {face} runs from corner {first} to {end} of {corners}; a face has at least 3", face,
                lists.starts.back(), end, corners);
        lists.starts.push_back(uint32_t(end));
        for (const uint32_t vertex : lists[face])
            require(vertex < vertices, "bad_faces",
                    "face {face} uses vertex {vertex}, but the vertices are 0 to {last}", face, vertex, vertices - 1);
    }
    return lists;
}

bw_faces view_of(const Lists& faces) {
    return {faces.items.data(), faces.items.size(), faces.starts.data(), faces.size()};
}

} // namespace bw::capi

const char* bw_version() { return BW_VERSION; }

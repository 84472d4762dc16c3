#include "cuda/host/face_store.hpp"

#include <bit>

#include "core/faces.hpp"

namespace bw::cuda {
namespace {

/// Makes lists of items below `limit`, each rising and without repeats. `fill(keys)` writes that many keys.
template <class Fill>
ListsBuffer sort_into_lists(Device& device, size_t lists, size_t limit, size_t count, const Fill& fill) {
    if (count == 0) return {};
    if (count > INT32_MAX) throw Unavailable("the mesh has too many faces for a GPU");
    const Buffer<uint64_t> keys(device, count), spare(device, count);
    const Buffer<uint32_t> distinct(device, 1);
    ListKeys layout{keys.address(), lists, int(std::bit_width(limit))};
    fill(layout);

    const bw_cuda_keys unsorted{keys.address().get(), spare.address().get(), distinct.address().get(), int32_t(count),
                                layout.item_bits + int(std::bit_width(lists))};
    uint64_t* sorted = nullptr;
    device.ask(&bw_cuda_table::sort, &unsorted, &sorted);
    layout.keys = Out<uint64_t>(sorted);
    const size_t left = std::min<size_t>(count, distinct.download()[0]);

    ListsBuffer result;
    result.starts = {device, lists + 1};
    result.items = {device, left};
    device.launch(SplitKeys{layout, left, result.starts.address(), result.items.address()}, std::max(left, lists + 1));
    return result;
}

} // namespace

DeviceFaces::DeviceFaces(Device& device, const Lists& faces, size_t vertices)
    : device_(device), vertices_(vertices), before_(device, faces.items.size()),
      triangles_(device, bw::triangle_count(faces)) {
    ListsBuffer lists(device, faces);
    device.launch(SplitFaces{lists.view(), before_.address(), triangles_.address()}, faces.size());
    corners_ = std::move(lists.items);
    triangles_of_vertex_ = list_triangles({});
}

ListsBuffer DeviceFaces::list_triangles(In<uint32_t> shaded_as) const {
    return sort_into_lists(device_, vertices_, triangles_.size(), 3 * triangles_.size(), [&](const ListKeys& keys) {
        device_.launch(KeyTriangles{triangles_.address(), shaded_as, keys}, triangles_.size());
    });
}

ListsBuffer DeviceFaces::list_neighbours(In<uint32_t> point_of_vertex, size_t points) const {
    return sort_into_lists(device_, points, points, 2 * corners_.size(), [&](const ListKeys& keys) {
        device_.launch(KeySides{before_.address(), corners_.address(), point_of_vertex, keys}, corners_.size());
    });
}

} // namespace bw::cuda

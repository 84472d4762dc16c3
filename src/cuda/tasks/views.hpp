// What the tasks of all kernels are made of.
#pragma once

#include "core/math.hpp"
#include "model/skin.hpp"

namespace bw::cuda {

/// A pointer into the device's memory. No host pointer becomes one by accident.
template <class T> class Address {
public:
    Address() = default;
    BW_INLINE explicit Address(T* at) : at_(at) {}
    template <class Mutable> BW_INLINE Address(const Address<Mutable>& other) : at_(other.get()) {}

    [[nodiscard]] BW_INLINE T* get() const { return at_; }
    BW_INLINE T& operator[](size_t index) const { return at_[index]; }
    BW_INLINE Address operator+(size_t count) const { return Address(at_ + count); }
    BW_INLINE explicit operator bool() const { return at_ != nullptr; }

private:
    T* at_ = nullptr;
};

template <class T> using In = Address<const T>;
template <class T> using Out = Address<T>;

constexpr unsigned block_size = 128;

/// Includes the fixed bones. The limit comes from a block's shared memory, which holds one bit for each bone.
constexpr size_t most_bones = 32768;

/// Aligned, so that a thread reads it in three loads.
struct alignas(16) StoredPose {
    Affine<float> affine;
};

struct Triangle {
    uint32_t a, b, c;
};

/// `Lists` on the device. Without `starts`, all are empty.
struct ListsView {
    In<uint32_t> starts;
    In<uint32_t> items;
};

/// Some of a job's frames that are on the device together. A pass takes its runs in order.
struct FrameRun {
    In<In<Vec3f>> positions; ///< of each frame
    size_t vertices;
    size_t first; ///< among the pass's frames
    size_t count;
};

/// What gives each vertex a smooth normal. All is null for a mesh without faces.
struct NormalsView {
    In<Triangle> triangles;
    ListsView triangles_of_vertex;
    In<uint32_t> shaded_as; ///< the vertex whose list each one takes; null for its own
};

struct SkinView {
    In<Influence> slots;
    size_t width;
};

/// How many vertices, triangles or numbers one thread block takes, where several blocks share them.
constexpr size_t items_per_block = 16 * block_size;
BW_INLINE size_t blocks_for(size_t items) { return (items + items_per_block - 1) / items_per_block; }

} // namespace bw::cuda

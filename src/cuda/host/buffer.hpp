// Arrays in a card's memory.
#pragma once

#include <memory>

#include "core/large_array.hpp"
#include "core/lists.hpp"
#include "cuda/host/device.hpp"

namespace bw::cuda {

/// The same bytes, under the name that the kernels know them by.
template <class To, class Range> std::span<const To> viewed_as(const Range& values) {
    static_assert(sizeof(values[0]) % sizeof(To) == 0);
    return {reinterpret_cast<const To*>(values.data()), values.size() * (sizeof(values[0]) / sizeof(To))};
}

/// An array on the device. It may be destroyed while queued work still uses it. An empty one has no address.
template <class T> class Buffer {
public:
    Buffer() = default;

    /// The contents are not initialised.
    Buffer(Device& device, size_t size) : size_(size), memory_(nullptr, {&device}) {
        void* memory = nullptr;
        if (size > 0) device.ask(&bw_cuda_table::allocate, size * sizeof(T), &memory);
        memory_.reset(static_cast<T*>(memory));
    }

    Buffer(Device& device, std::span<const T> values) : Buffer(device, values.size()) { upload(values); }

    static Buffer zeros(Device& device, size_t size) {
        Buffer buffer(device, size);
        buffer.zero();
        return buffer;
    }

    [[nodiscard]] size_t size() const { return size_; }
    [[nodiscard]] Address<T> address() const { return Address<T>(memory_.get()); }

    void zero() {
        if (size_ > 0) device().ask(&bw_cuda_table::zero, memory_.get(), size_ * sizeof(T));
    }

    void upload(std::span<const T> values, size_t first = 0) {
        if (!values.empty()) device().upload(memory_.get() + first, values.data(), values.size_bytes());
    }

    /// The first elements, as many as `values` has. `Host` is T, or has its layout.
    template <class Host> void download_into(std::span<Host> values) const {
        static_assert(sizeof(Host) == sizeof(T));
        if (!values.empty()) device().download(values.data(), memory_.get(), values.size_bytes());
    }

    template <class Host = T> [[nodiscard]] std::vector<Host> download(size_t count) const {
        if (count == 0) return {};
        std::vector<Host> values = large_array<Host>(count, device().threads());
        download_into<Host>(values);
        return values;
    }
    template <class Host = T> [[nodiscard]] std::vector<Host> download() const { return download<Host>(size_); }

private:
    struct Release {
        Device* device;
        void operator()(T* memory) const { device->release(memory); }
    };

    [[nodiscard]] Device& device() const { return *memory_.get_deleter().device; }

    size_t size_ = 0;
    std::unique_ptr<T, Release> memory_{nullptr, {nullptr}};
};

/// `Lists` on the device.
struct ListsBuffer {
    Buffer<uint32_t> starts; ///< may be empty if all the lists are
    Buffer<uint32_t> items;

    ListsBuffer() = default;
    ListsBuffer(Device& device, const Lists& lists) : items(device, lists.items) {
        if (!lists.items.empty()) starts = {device, lists.starts};
    }

    [[nodiscard]] ListsView view() const { return {starts.address(), items.address()}; }
};

struct SkinBuffer {
    Buffer<Influence> slots;
    size_t width;

    SkinBuffer(Device& device, const Skin& skin) : slots(device, skin.slots), width(skin.width) {}

    [[nodiscard]] SkinView view() const { return {slots.address(), width}; }
};

} // namespace bw::cuda

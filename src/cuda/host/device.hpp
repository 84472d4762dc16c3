// One job's use of a card: its queue of work, and arrays in its memory.
#pragma once

#include <memory>
#include <optional>

#include "core/lists.hpp"
#include "cuda/host/module.hpp"
#include "cuda/tasks.hpp"

namespace bw::cuda {

/// Work is queued and done in order; only a download waits for it.
class Device {
public:
    Device(const Module& module, int card) : table_(module.table()) {
        call(table_.open, card, &session_, &free_bytes_);
    }
    ~Device() { table_.close(session_); }
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    /// The memory that was free when the job began.
    [[nodiscard]] size_t free_bytes() const { return free_bytes_; }

    /// How much scratch memory a step may use. A step that would need more runs in several parts.
    [[nodiscard]] size_t scratch_bytes() const { return std::min<size_t>(256 << 20, free_bytes_ / 16); }

    /// Calls one of the table's functions for this session.
    template <class Function, class... Arguments> void ask(Function* bw_cuda_table::*function, Arguments... arguments) {
        if (failed_release_) throw Unavailable(failed_release_->reason);
        call(table_.*function, session_, arguments...);
    }

    /// `count` is the number of the task's items or blocks.
    template <class Task> void launch(const Task& task, size_t count) {
        if (count > 0) ask(&bw_cuda_table::launch, kernel_of<Task>(), &task, sizeof task, count);
    }

    /// It cannot throw, so a failure is reported by the next call.
    void release(void* memory) noexcept {
        bw_cuda_failure failure;
        if (memory != nullptr && table_.release_memory(session_, memory, &failure) != 0) failed_release_ = failure;
    }

private:
    const bw_cuda_table& table_;
    bw_cuda_session* session_ = nullptr;
    uint64_t free_bytes_ = 0;
    std::optional<bw_cuda_failure> failed_release_;
};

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
        if (!values.empty())
            device().ask(&bw_cuda_table::upload, memory_.get() + first, values.data(), values.size_bytes());
    }

    /// `Host` is T, or has its layout.
    template <class Host = T> [[nodiscard]] std::vector<Host> download(size_t first, size_t count) const {
        static_assert(sizeof(Host) == sizeof(T));
        std::vector<Host> values(count);
        if (count > 0) device().ask(&bw_cuda_table::download, values.data(), memory_.get() + first, count * sizeof(T));
        return values;
    }
    [[nodiscard]] std::vector<T> download() const { return download(0, size_); }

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
class ListsBuffer {
public:
    ListsBuffer() = default;
    ListsBuffer(Device& device, const Lists& lists) : items_(device, lists.items) {
        if (!lists.items.empty()) starts_ = {device, lists.starts};
    }

    [[nodiscard]] ListsView view() const { return {starts_.address(), items_.address()}; }

private:
    Buffer<uint32_t> starts_;
    Buffer<uint32_t> items_;
};

} // namespace bw::cuda

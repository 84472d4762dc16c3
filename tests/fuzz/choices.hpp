// Arguments for the C API, drawn from the fuzzer's bytes.
#pragma once

#include <cmath>
#include <cstdlib>
#include <limits>
#include <vector>

#include <fuzzer/FuzzedDataProvider.h>

/// Most values are ones that a caller might pass, so that jobs get under way; a few are anything that the type holds.
/// When the bytes run out they come from a generator, so that even a short input is a whole job.
class Choices {
public:
    Choices(const uint8_t* data, size_t size) : bytes_(data, size), state_(bytes_.ConsumeIntegral<uint32_t>()) {}

    bool one_in(unsigned count) { return byte() % count == count - 1; }

    /// For sizes of arrays, which a caller must tell truly.
    size_t size(size_t least, size_t most) { return least + byte() % (most - least + 1); }

    template <class Number> Number whole(int least, int most) {
        const uint8_t drawn = byte();
        return drawn == wild ? bytes_.ConsumeIntegral<Number>() : Number(least + drawn % (most - least + 1));
    }

    template <class Number> Number real(double least, double most) {
        const uint8_t drawn = byte();
        if (drawn != wild) return Number(least + (most - least) * drawn / (wild - 1));
        using Limits = std::numeric_limits<Number>;
        if (one_in(4)) return bytes_.PickValueInArray({Limits::quiet_NaN(), Limits::infinity(), Limits::max()});
        return std::ldexp(Number(bytes_.ConsumeIntegral<int8_t>()), bytes_.ConsumeIntegral<int8_t>());
    }

    /// Leaves a field at its default about half the time.
    template <class Number> void vary(Number& field, double least, double most) {
        if (!one_in(2)) return;
        if constexpr (std::is_integral_v<Number>) field = whole<Number>(int(least), int(most));
        else field = real<Number>(least, most);
    }

    const char* name() {
        static constexpr const char* names[] = {"",     "a", "b", "Bone", "Bone_001", "\xff\xc3", "</script>\"\\\n",
                                                nullptr};
        return names[size(0, std::size(names) - 1)];
    }

    template <class Draw> auto list(size_t count, Draw draw) {
        std::vector<decltype(draw())> items(count); // with no room to spare, so that reading past it is seen
        for (auto& item : items) item = draw();
        return items;
    }

    std::vector<float> floats(size_t count, double least, double most) {
        return list(count, [&] { return real<float>(least, most); });
    }

    std::vector<uint32_t> indices(size_t count, size_t limit) {
        return list(count, [&] { return whole<uint32_t>(0, int(std::max<size_t>(limit, 1)) - 1); });
    }

    /// Usually none.
    std::vector<const char*> names() {
        return list(one_in(4) ? size(1, 2) : 0, [&] { return name(); });
    }

private:
    static constexpr uint8_t wild = 255;

    uint8_t byte() {
        if (bytes_.remaining_bytes() > 0) return bytes_.ConsumeIntegral<uint8_t>();
        state_ = 1664525 * state_ + 1013904223;
        return uint8_t((state_ >> 16) % wild);
    }

    FuzzedDataProvider bytes_;
    uint32_t state_;
};

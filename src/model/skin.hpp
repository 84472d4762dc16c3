#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace bw {

constexpr int max_influences = 12;

struct Influence {
    uint32_t bone;
    float weight;

    friend bool operator==(const Influence&, const Influence&) = default;
};

/// Which bones carry each vertex. Every vertex has `width` slots: the heaviest first, spare ones with weight zero.
struct Skin {
    size_t width = 0;
    std::vector<Influence> slots;

    Skin() = default;
    Skin(size_t vertices, size_t slots_each) : width(slots_each), slots(vertices * slots_each) {}

    /// One bone for each vertex.
    static Skin rigid(std::span<const uint32_t> bones);

    [[nodiscard]] size_t size() const { return width == 0 ? 0 : slots.size() / width; }
    [[nodiscard]] std::span<Influence> operator[](size_t vertex) { return {&slots[vertex * width], width}; }
    [[nodiscard]] std::span<const Influence> operator[](size_t vertex) const { return {&slots[vertex * width], width}; }
};

/// For each of that many bones, whether some vertex has weight on it.
std::vector<uint8_t> weighted_bones(const Skin& skin, size_t bones);

/// Puts the heaviest first, and keeps the order of equals.
void sort_by_weight(std::span<Influence> influences);

/// Makes the weights sum to one.
void normalize(std::span<Influence> influences);

/// Makes every weight a multiple of `1 / steps`, with the sum still one.
void round_weights(std::span<Influence> influences, uint32_t steps);

/// Sums weights by bone.
class WeightTally {
public:
    explicit WeightTally(size_t bones) : sums_(bones), touched_(bones + 1) {}

    void add(std::span<const Influence> influences, float factor) {
        for (const auto [bone, weight] : influences) {
            const float added = weight * factor;
            touched_[count_].bone = bone;
            count_ += size_t(sums_[bone] == 0) & size_t(added > 0);
            sums_[bone] += added;
        }
    }

    /// The sums, heaviest first. They last until the next `add`, which starts a new tally.
    std::span<Influence> take() {
        const std::span<Influence> taken(touched_.data(), count_);
        for (Influence& influence : taken) {
            influence.weight = sums_[influence.bone];
            sums_[influence.bone] = 0;
        }
        count_ = 0;
        sort_by_weight(taken);
        return taken;
    }

    /// Fills `slots` with the heaviest, normalised.
    void take_into(std::span<Influence> slots) {
        const std::span<const Influence> taken = take();
        std::fill(std::copy_n(taken.begin(), std::min(taken.size(), slots.size()), slots.begin()), slots.end(),
                  Influence{});
        normalize(slots);
    }

private:
    std::vector<float> sums_;
    std::vector<Influence> touched_;
    size_t count_ = 0;
};

} // namespace bw

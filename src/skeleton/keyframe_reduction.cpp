// Each keyframe is tested against the skin itself, together with all that were dropped before it. So bones whose errors
// cancel, or that hold little weight, lose more keyframes than a tolerance for each bone could allow.
#include "skeleton/keyframe_reduction.hpp"

#include <bit>
#include <numeric>

#include "model/play.hpp"
#include "skeleton/moving_vertices.hpp"

namespace bw {
namespace {

/// For each flagged node, itself and then all below it, parents first.
Lists branches_of(const Model& model, std::span<const uint8_t> flags) {
    return Lists::collect(model.nodes.size(), [&](const auto& add) {
        for (const uint32_t node : model.parents_first)
            for (auto above = int32_t(node); above >= 0; above = model.nodes[size_t(above)].parent)
                if (flags[size_t(above)] != 0) add(size_t(above), node);
    });
}

std::vector<uint8_t> flags_of(const Lists& lists) {
    std::vector<uint8_t> flags(lists.size());
    for (const uint32_t item : lists.items) flags[item] = 1;
    return flags;
}

/// Compares the skeleton at every moment, as the remaining keyframes play it, with how all of them did.
class SkinErrorCheck {
public:
    SkinErrorCheck(const Model& model, const Clip& clip, const Reduction& reduction, std::vector<double> moments)
        : model_(model), detailed_(reduction.meshes), moments_(std::move(moments)),
          tolerance_(float(reduction.tolerance)), branches_(branches_of(model, reduction.nodes)),
          vertices_(model, flags_of(branches_), detailed_),
          changes_(moments_.size() * model.nodes.size(), Affine<float>::zero()), over_bound_(moments_.size()) {
        for (const double seconds : moments_) {
            const ModelPose pose = pose_at(model, &clip, seconds);
            locals_.insert(locals_.end(), pose.local.begin(), pose.local.end());
            for (const Affine<double>& world : pose.world) worlds_.push_back(as<float>(world));
            for (const KeyedMesh& keyed : detailed_)
                for (const double amount : pose.amounts[keyed.mesh]) amounts_.push_back(float(amount));
        }
        reduced_amounts_ = amounts_;
    }

    /// Joins the keyframes on either side of `keyframe`, if the skin allows it.
    bool drop(const Channel& channel, size_t before, size_t keyframe, size_t after) {
        const size_t first = moment_of(channel.times[before]) + 1, middle = moment_of(channel.times[keyframe]),
                     end = moment_of(channel.times[after]);
        const auto restore = [&](size_t moment) {
            play(channel, moment < middle ? before : keyframe, moment < middle ? keyframe : after, moment);
        };
        // Most tries fail at the keyframe itself.
        for (size_t tried = 0; tried < end - first; ++tried) {
            const auto nth = [&](size_t n) { return first + (middle - first + n) % (end - first); };
            play(channel, before, after, nth(tried));
            if (within_tolerance(channel, nth(tried))) continue;
            for (size_t n = 0; n <= tried; ++n) restore(nth(n));
            return false;
        }
        return true;
    }

private:
    [[nodiscard]] size_t moment_of(float time) const {
        return size_t(std::ranges::lower_bound(moments_, time, {}, [](double t) { return float(t); }) -
                      moments_.begin());
    }

    /// Puts a moment on the line between two keyframes.
    void play(const Channel& channel, size_t from, size_t to, size_t moment) {
        const size_t row = moment * model_.nodes.size();
        sample_between(channel, from, to, moments_[moment], value_);
        if (channel.property == Property::amounts) return play_amounts(channel.target, moment);
        set_property(locals_[row + channel.target], channel.property, value_);
        for (const uint32_t node : branches_[channel.target]) {
            Affine<double> world = to_matrix(locals_[row + node]);
            if (const int32_t parent = model_.nodes[node].parent; parent >= 0)
                world =
                    (as<double>(worlds_[row + size_t(parent)]) + as<double>(changes_[row + size_t(parent)])) * world;
            Affine<float>& change = changes_[row + node];
            over_bound_[moment] -= uint32_t(vertices_.bound(node, change) > tolerance_);
            change = as<float>(world + as<double>(worlds_[row + node]) * -1.0);
            over_bound_[moment] += uint32_t(vertices_.bound(node, change) > tolerance_);
        }
    }

    [[nodiscard]] size_t first_amount(size_t moment) const { return moment * (amounts_.size() / moments_.size()); }

    void play_amounts(uint32_t mesh, size_t moment) {
        size_t at = first_amount(moment);
        for (size_t place = 0; detailed_[place].mesh != mesh; ++place)
            at += model_.meshes[detailed_[place].mesh].shapes.size();
        for (const double amount : value_) reduced_amounts_[at++] = float(amount);
    }

    bool within_tolerance(const Channel& channel, size_t moment) {
        if (detailed_.empty() && over_bound_[moment] == 0) return true;
        const size_t row = moment * model_.nodes.size();
        const MomentChange change{&worlds_[row], &changes_[row], amounts_.data() + first_amount(moment),
                                  reduced_amounts_.data() + first_amount(moment)};
        if (channel.property == Property::amounts) {
            const auto place = std::ranges::find(detailed_, channel.target, &KeyedMesh::mesh) - detailed_.begin();
            return vertices_.mesh_within(size_t(place), change, tolerance_);
        }
        return std::ranges::all_of(branches_[channel.target],
                                   [&](uint32_t node) { return vertices_.node_within(node, change, tolerance_); });
    }

    const Model& model_;
    std::span<const KeyedMesh> detailed_;
    std::vector<double> moments_;
    float tolerance_;
    Lists branches_;
    MovingVertices vertices_;
    // These three have a row of nodes for each moment.
    std::vector<Trs> locals_;
    std::vector<Affine<float>> worlds_; ///< with all keyframes
    std::vector<Affine<float>> changes_;
    std::vector<float> amounts_, reduced_amounts_; ///< as in a `MomentChange`, for each moment
    std::vector<uint32_t> over_bound_;             ///< at each moment, the nodes whose bound is over the tolerance
    std::vector<double> value_;
};

struct ReducedChannel {
    Channel* channel;
    std::vector<uint32_t> kept;

    [[nodiscard]] std::span<const float> value(uint32_t keyframe) const {
        return std::span(channel->values).subspan(keyframe * channel->width(), channel->width());
    }

    /// Players interpolate two rotations the shorter way round, which is ambiguous near 180 degrees.
    [[nodiscard]] bool may_join(uint32_t a, uint32_t b) const {
        constexpr double least_cosine = 0.2; // of half the angle
        return channel->property != Property::rotation ||
               std::inner_product(value(a).begin(), value(a).end(), value(b).begin(), 0.0) > least_cosine;
    }

    /// Tries every other keyframe, so that the intervals widen evenly. Returns whether any was dropped.
    bool reduce(SkinErrorCheck& error_check, size_t kept_at_ends) {
        std::vector<uint32_t> left;
        bool dropped = false;
        for (size_t i = 0; i < kept.size(); ++i) {
            const bool may_drop = !dropped && i >= kept_at_ends && i + kept_at_ends < kept.size();
            dropped = may_drop && may_join(left.back(), kept[i + 1]) &&
                      error_check.drop(*channel, left.back(), kept[i], kept[i + 1]);
            if (!dropped) left.push_back(kept[i]);
        }
        return std::exchange(kept, left).size() > left.size();
    }

    void apply() const {
        Channel fewer{channel->property, channel->target, Interpolation::linear, {}, {}};
        for (const uint32_t keyframe : kept) {
            fewer.times.push_back(channel->times[keyframe]);
            fewer.values.insert(fewer.values.end(), value(keyframe).begin(), value(keyframe).end());
        }
        *channel = std::move(fewer);
    }
};

std::vector<double> moments_of(std::span<const ReducedChannel> channels, std::span<const double> given) {
    std::vector<double> moments(given.begin(), given.end());
    for (size_t i = 0; i < channels.size(); ++i)
        if (const std::vector<float>& times = channels[i].channel->times; i == 0 || times != channels[0].channel->times)
            moments.insert(moments.end(), times.begin(), times.end());
    const auto stored = [](double seconds) { return float(seconds); };
    std::ranges::stable_sort(moments, {}, stored);
    const auto same = [&](double a, double b) { return stored(a) == stored(b); };
    moments.erase(std::unique(moments.begin(), moments.end(), same), moments.end());
    return moments;
}

} // namespace

void reduce_keyframes(Model& model, size_t clip, const Reduction& reduction, const Progress& progress) {
    std::vector<ReducedChannel> channels;
    for (Channel& channel : model.clips[clip].channels)
        if (channel.property == Property::amounts ? has_amounts_of(channel, reduction.meshes)
                                                  : reduction.nodes[channel.target] != 0)
            channels.push_back({&channel, first_indices(channel.times.size())});

    // A pass plays each moment a few times, and can halve the keyframes. In noise, each drop can go on allowing one
    // more for as many passes as the clip has frames, so only a few passes follow those that the halving needs.
    constexpr size_t further_passes = 12;
    std::vector<double> moments = moments_of(channels, reduction.moments);
    size_t passes_left = size_t(std::bit_width(moments.size())) + further_passes;

    SkinErrorCheck error_check(model, model.clips[clip], reduction, std::move(moments));
    for (bool any_dropped = true; std::exchange(any_dropped, false) && passes_left > 0; --passes_left) {
        for (ReducedChannel& channel : channels) {
            progress.check();
            any_dropped |= channel.reduce(error_check, reduction.kept_at_ends);
        }
    }
    for (const ReducedChannel& channel : channels) channel.apply();
}

} // namespace bw

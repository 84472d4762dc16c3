// Each key is tried against the skin itself, with all that was dropped before it. So bones whose errors cancel, or
// that hold little weight, lose more keys than a tolerance for each bone could allow.
#include "skeleton/keyframe_reduction.hpp"

#include <numeric>

#include "model/play.hpp"

namespace bw {
namespace {

/// The vertices that can move, each as its bones see it.
class Probes {
public:
    Probes(const Model& model, std::span<const uint8_t> moving) : reach_(model.nodes.size()) {
        for (const Mesh& mesh : model.meshes)
            for (size_t vertex = 0; vertex < mesh.skin.size(); ++vertex) add(mesh, vertex, moving);
        on_node_ = Lists::collect(model.nodes.size(), [&](const auto& list) {
            for (uint32_t probe = 0; probe + 1 < starts_.size(); ++probe)
                for (const Arm& arm : arms_of(probe)) list(arm.node, probe);
        });
    }

    /// No vertex that this node carries alone could move further.
    [[nodiscard]] float bound(uint32_t node, const Affine<float>& change) const {
        return length(change.translation) + std::sqrt(dot(change.linear, change.linear)) * reach_[node];
    }

    /// Whether the node's vertices stay within the tolerance, when each node's matrix changes so.
    bool within(uint32_t node, const Affine<float>* changes, float tolerance) {
        const std::span probes(on_node_.items.data() + on_node_.starts[node], on_node_[node].size());
        for (uint32_t& probe : probes) {
            Vec3f move = Vec3f::zero();
            for (const Arm& arm : arms_of(probe)) move += changes[arm.node] * arm.place * arm.weight;
            if (squared(move) <= tolerance * tolerance) continue;
            std::swap(probe, probes[size_t(&probe - probes.data()) / 8]); // it is likely to object again
            return false;
        }
        return true;
    }

private:
    struct Arm {
        uint32_t node;
        float weight;
        Vec3f place;
    };

    void add(const Mesh& mesh, size_t vertex, std::span<const uint8_t> moving) {
        for (const auto [joint, weight] : mesh.skin[vertex]) {
            const uint32_t node = mesh.joints[joint];
            if (weight == 0 || moving[node] == 0) continue;
            arms_.push_back({node, weight, mesh.inverse_binds[joint] * mesh.positions[vertex]});
            reach_[node] = std::max(reach_[node], length(arms_.back().place));
        }
        if (arms_.size() > starts_.back()) starts_.push_back(arms_.size());
    }

    [[nodiscard]] std::span<const Arm> arms_of(uint32_t probe) const {
        return std::span(arms_).subspan(starts_[probe], starts_[probe + 1] - starts_[probe]);
    }

    std::vector<Arm> arms_;
    std::vector<size_t> starts_{0};
    Lists on_node_;
    std::vector<float> reach_;
};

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

/// The skeleton at every moment, as it is with the keys that are left, against how it was with all.
class Trial {
public:
    Trial(const Model& model, const Clip& clip, const Reduction& reduction, std::vector<double> moments)
        : model_(model), moments_(std::move(moments)), tolerance_(float(reduction.tolerance)),
          branches_(branches_of(model, reduction.nodes)), probes_(model, flags_of(branches_)),
          changes_(moments_.size() * model.nodes.size(), Affine<float>::zero()), doubtful_(moments_.size()) {
        for (const double seconds : moments_) {
            const ModelPose pose = pose_at(model, &clip, seconds);
            locals_.insert(locals_.end(), pose.local.begin(), pose.local.end());
            for (const Affine<double>& world : pose.world) worlds_.push_back(as<float>(world));
        }
    }

    /// Joins the keys on either side of `keyframe`, if the skin allows it.
    bool drop(const Channel& channel, size_t before, size_t keyframe, size_t after) {
        const size_t first = moment_of(channel.times[before]) + 1, middle = moment_of(channel.times[keyframe]),
                     end = moment_of(channel.times[after]);
        const auto restore = [&](size_t moment) {
            play(channel, moment < middle ? before : keyframe, moment < middle ? keyframe : after, moment);
        };
        // Most tries fail at the key itself.
        for (size_t tried = 0; tried < end - first; ++tried) {
            const auto nth = [&](size_t n) { return first + (middle - first + n) % (end - first); };
            play(channel, before, after, nth(tried));
            if (holds(channel.target, nth(tried))) continue;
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

    /// Puts a moment on the line between two keys.
    void play(const Channel& channel, size_t from, size_t to, size_t moment) {
        const size_t row = moment * model_.nodes.size();
        sample_between(channel, from, to, moments_[moment], value_);
        set_property(locals_[row + channel.target], channel.property, value_);
        for (const uint32_t node : branches_[channel.target]) {
            Affine<double> world = to_matrix(locals_[row + node]);
            if (const int32_t parent = model_.nodes[node].parent; parent >= 0)
                world =
                    (as<double>(worlds_[row + size_t(parent)]) + as<double>(changes_[row + size_t(parent)])) * world;
            Affine<float>& change = changes_[row + node];
            doubtful_[moment] -= uint32_t(probes_.bound(node, change) > tolerance_);
            change = as<float>(world + as<double>(worlds_[row + node]) * -1.0);
            doubtful_[moment] += uint32_t(probes_.bound(node, change) > tolerance_);
        }
    }

    bool holds(uint32_t top, size_t moment) {
        return doubtful_[moment] == 0 || std::ranges::all_of(branches_[top], [&](uint32_t node) {
                   return probes_.within(node, &changes_[moment * model_.nodes.size()], tolerance_);
               });
    }

    const Model& model_;
    std::vector<double> moments_;
    float tolerance_;
    Lists branches_;
    Probes probes_;
    // These three have a row of nodes for each moment.
    std::vector<Trs> locals_;
    std::vector<Affine<float>> worlds_; ///< with all keys
    std::vector<Affine<float>> changes_;
    std::vector<uint32_t> doubtful_; ///< at each moment, the nodes whose bound is over the tolerance
    std::vector<double> value_;
};

struct Thinned {
    Channel* channel;
    std::vector<uint32_t> kept;

    [[nodiscard]] std::span<const float> value(uint32_t keyframe) const {
        return std::span(channel->values).subspan(keyframe * channel->width(), channel->width());
    }

    /// Players take the shorter way between two rotations, which near half a turn is anyone's guess.
    [[nodiscard]] bool may_join(uint32_t a, uint32_t b) const {
        constexpr double least_cosine = 0.2; // of half the angle
        return channel->property != Property::rotation ||
               std::inner_product(value(a).begin(), value(a).end(), value(b).begin(), 0.0) > least_cosine;
    }

    /// Tries every other key, so that gaps widen evenly. Returns whether any went.
    bool thin(Trial& trial, size_t kept_at_ends) {
        std::vector<uint32_t> left;
        bool rests = false;
        for (size_t i = 0; i < kept.size(); ++i) {
            const bool open = !rests && i >= kept_at_ends && i + kept_at_ends < kept.size();
            rests =
                open && may_join(left.back(), kept[i + 1]) && trial.drop(*channel, left.back(), kept[i], kept[i + 1]);
            if (!rests) left.push_back(kept[i]);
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

std::vector<double> moments_of(std::span<const Thinned> channels, std::span<const double> given) {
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
    std::vector<Thinned> channels;
    for (Channel& channel : model.clips[clip].channels)
        if (channel.property != Property::amounts && reduction.nodes[channel.target] != 0)
            channels.push_back({&channel, first_indices(channel.times.size())});

    Trial trial(model, model.clips[clip], reduction, moments_of(channels, reduction.moments));
    for (bool any_went = true; std::exchange(any_went, false);) {
        for (Thinned& channel : channels) {
            progress.check();
            any_went |= channel.thin(trial, reduction.kept_at_ends);
        }
    }
    for (const Thinned& channel : channels) channel.apply();
}

} // namespace bw

#include "solver/garment/coarse_cloth.hpp"

#include "core/statistics.hpp"
#include "geometry/capsule.hpp"
#include "solver/garment/runtime_vertex.hpp"

namespace bw {
namespace {

float mean_of(std::span<const float> values) {
    return float(std::accumulate(values.begin(), values.end(), 0.0) / double(values.size()));
}

class ClothBuilder {
public:
    ClothBuilder(const GarmentTask& task, const ClothLayout& layout, const GarmentExamples& examples,
                 GarmentDriver& driver)
        : task_(task), layout_(layout), examples_(examples), driver_(driver) {}

    std::vector<ParticleStatistics> build() {
        const uint32_t anchor = choose_anchor();
        input(anchor);
        for (const Collider& collider : task_.colliders)
            driver_.capsules.push_back({input(collider.node),
                                        {for_runtime(collider.ends[0]), for_runtime(collider.ends[1])},
                                        {float(collider.radii[0]), float(collider.radii[1])}});
        std::vector<ParticleStatistics> statistics;
        driver_.pinned_count = layout_.pinned_count;
        for (uint32_t particle = 0; particle < layout_.particles.size(); ++particle)
            statistics.push_back(add_particle(particle, anchor));
        for (const uint32_t particle : layout_.particle_of_vertex)
            statistics[particle].share += 1 / float(task_.problem.vertices);
        for (const ParticlePair& pair : layout_.edges) driver_.edges.push_back(edge_between(pair));
        for (const ParticleRow& row : layout_.bends) driver_.bends.push_back(bend_of(row));
        add_other_bones();
        add_probes();
        return statistics;
    }

private:
    int input(uint32_t node) { return driver_.add_input(task_.model, node, examples_.rests[node]); }

    /// Call when the particles and capsules have their inputs, since the outputs are numbered after all of those.
    void add_other_bones() {
        const std::vector<uint8_t> used = used_nodes(task_.model, task_.pairing.meshes);
        for (uint32_t node = 0; node < task_.first_new_node + task_.bones; ++node) {
            if (node >= task_.first_new_node) {
                if (const auto parent = uint32_t(task_.model.nodes[node].parent); parent < task_.first_new_node)
                    input(parent);
                driver_.outputs.push_back(driver_bone(task_.model, node));
            } else if (used[node] != 0) {
                input(node);
            }
        }
    }

    [[nodiscard]] Vec3f rest_of(uint32_t particle) const { return task_.mesh().positions[layout_.particles[particle]]; }

    [[nodiscard]] float mean_squared_gap(uint32_t particle, const NodeSkin& skin) const {
        return mean_of(examples_.on_each_frame([&](const ExampleFrame& frame) {
            return squared(frame.skinned(skin, rest_of(particle)) - frame.particles[particle]);
        }));
    }

    /// The bone from which most of the cloth hangs; with no pins, the one that it follows best.
    [[nodiscard]] uint32_t choose_anchor() const {
        std::vector<float> scores(task_.model.nodes.size());
        for (uint32_t particle = 0; particle < layout_.particles.size(); ++particle) {
            if (layout_.pinned_count > 0)
                for (const auto [node, weight] : pin_skin(particle)) scores[node] += weight;
            else
                for (const uint32_t node : task_.rig_bones) scores[node] -= mean_squared_gap(particle, {{node, 1}});
        }
        return std::ranges::max(task_.rig_bones, {}, [&](uint32_t node) { return scores[node]; });
    }

    [[nodiscard]] NodeSkin pin_skin(uint32_t particle) const {
        return runtime_skin(task_.mesh(), layout_.particles[layout_.nearest_pins[particle]], task_.first_new_node);
    }

    /// A particle's goal follows the bones of its nearest pin, and another as far as that stays much nearer to it, as
    /// the forearm does to a sleeve that hangs from the shoulder.
    [[nodiscard]] NodeSkin goal_skin(uint32_t particle, uint32_t anchor) const {
        NodeSkin skin = layout_.pinned_count > 0 ? pin_skin(particle) : NodeSkin{{anchor, 1}};
        if (particle < layout_.pinned_count) return skin;
        const auto gap_on = [&](uint32_t node) { return mean_squared_gap(particle, {{node, 1}}); };
        const uint32_t best = std::ranges::min(task_.rig_bones, {}, gap_on);
        // All of it if the mean squared gap is under a sixth, and none if it is over a third.
        const float share = std::clamp(2 - 6 * ratio(gap_on(best), mean_squared_gap(particle, skin)), 0.0F, 1.0F);
        for (Influence& influence : skin) influence.weight *= 1 - share;
        skin.push_back({best, share});
        return limited_for_runtime(std::move(skin));
    }

    /// The root of the mean squared acceleration of a particle's goal, over the root of its mean squared gap from it.
    [[nodiscard]] float natural_frequency(uint32_t particle, const NodeSkin& skin) const {
        constexpr float least_acceleration = 1; // a character that only leans still moves cloth, by gravity
        std::vector<float> squares{0};
        for (const ExampleClip& clip : examples_.clips) {
            const auto goal = [&](size_t frame) { return clip.frames[frame].skinned(skin, rest_of(particle)); };
            for (size_t i = 2; i < clip.frames.size(); ++i)
                squares.push_back(
                    squared((goal(i) - goal(i - 1) * 2.0F + goal(i - 2)) * float(std::pow(clip.times[1], -2))));
        }
        const float least_gap = 1e-4F * float(task_.character_size);
        return std::sqrt((std::sqrt(mean_of(squares)) + least_acceleration) /
                         (std::sqrt(mean_squared_gap(particle, skin)) + least_gap));
    }

    [[nodiscard]] float clearance(const ExampleFrame& frame, const Vec3f& position) const {
        auto least = float(task_.character_size);
        for (const Collider& collider : task_.colliders)
            least = std::min(least, float(locate(posed_capsule(collider, as<double>(frame.motions[collider.node])),
                                                 as<double>(position))
                                              .height));
        return least;
    }

    /// Near its pins cloth cannot get away from the body, and may be inside a capsule: a thigh's passes through a
    /// waistband. It is left as deep there as it was simulated.
    template <class Position> [[nodiscard]] float most_thickness(uint32_t particle, const Position& position_on) const {
        if (layout_.distances_to_pins[particle] > 2 * layout_.spacing) return float(task_.character_size);
        std::vector<float> clearances =
            examples_.on_each_frame([&](const ExampleFrame& frame) { return clearance(frame, position_on(frame)); });
        return float(percentile(clearances, 2));
    }

    /// As if it had swung by 60 degrees, and further than it usually was in the simulations.
    [[nodiscard]] float farthest_from_goal(uint32_t particle, const NodeSkin& skin, float tether) const {
        std::vector<float> distances = examples_.on_each_frame([&](const ExampleFrame& frame) {
            return length(frame.skinned(skin, rest_of(particle)) - frame.particles[particle]);
        });
        return std::max(tether, 1.2F * float(percentile(distances, 80))) + layout_.spacing / 4;
    }

    ParticleStatistics add_particle(uint32_t particle, uint32_t anchor) {
        const NodeSkin skin = goal_skin(particle, anchor);
        for (const Influence& influence : skin) input(influence.bone);
        const uint32_t pin = layout_.nearest_pins[particle];
        auto tether = float(task_.character_size);
        if (layout_.pinned_count > 0)
            tether =
                std::max(std::min(layout_.distances_to_pins[particle], 1.5F * length(rest_of(particle) - rest_of(pin))),
                         std::ranges::max(distances_between({pin, particle})));
        driver_.particles.push_back({runtime_vertex(driver_, rest_of(particle), skin), 0, int(pin), tether,
                                     farthest_from_goal(particle, skin, tether)});
        return {0, natural_frequency(particle, skin),
                most_thickness(particle, [&](const ExampleFrame& frame) { return frame.particles[particle]; })};
    }

    [[nodiscard]] float scale_on(const ExampleFrame& frame) const {
        return frame.scale_of(driver_.inputs.front().node);
    }

    /// As they would be if the character had its scale at rest.
    [[nodiscard]] std::vector<float> distances_between(const ParticlePair& pair) const {
        return examples_.on_each_frame([&](const ExampleFrame& frame) {
            return length(frame.particles[pair[0]] - frame.particles[pair[1]]) / scale_on(frame);
        });
    }

    /// Folds shorten an edge more often than it stretches, so its length is above the median.
    [[nodiscard]] bwr_edge edge_between(const ParticlePair& pair) const {
        constexpr float least_stretch = 1.1F;
        std::vector<float> lengths = distances_between(pair);
        const auto usual = float(percentile(lengths, 70));
        return {{int(pair[0]), int(pair[1])}, usual, std::max(std::ranges::max(lengths), least_stretch * usual)};
    }

    [[nodiscard]] bwr_bend bend_of(const ParticleRow& row) const {
        const Vec3f line = rest_of(row[2]) - rest_of(row[0]);
        const float at = std::clamp(ratio(dot(rest_of(row[1]) - rest_of(row[0]), line), squared(line)), 0.0F, 1.0F);
        std::vector<float> heights = examples_.on_each_frame([&](const ExampleFrame& frame) {
            const std::vector<Vec3f>& x = frame.particles;
            return length(x[row[1]] - x[row[0]] * (1 - at) - x[row[2]] * at) / scale_on(frame);
        });
        return {{int(row[0]), int(row[1]), int(row[2])}, at, float(percentile(heights, 30))};
    }

    void add_probes() {
        if (task_.colliders.empty()) return;
        const Mesh& mesh = task_.mesh();
        for (size_t probe = 0; probe < layout_.probes.size(); ++probe) {
            const uint32_t vertex = layout_.probes[probe];
            driver_.probes.push_back(runtime_vertex(driver_, mesh.positions[vertex], runtime_skin(mesh, vertex)));
            driver_.probes.back().thickness =
                std::min(0.0F, most_thickness(layout_.particle_of_vertex[vertex],
                                              [&](const ExampleFrame& frame) { return frame.probes[probe]; }));
        }
    }

    const GarmentTask& task_;
    const ClothLayout& layout_;
    const GarmentExamples& examples_;
    GarmentDriver& driver_;
};

} // namespace

std::vector<ParticleStatistics> build_cloth(const GarmentTask& task, const ClothLayout& layout,
                                            const GarmentExamples& examples, GarmentDriver& driver) {
    return ClothBuilder(task, layout, examples, driver).build();
}

} // namespace bw

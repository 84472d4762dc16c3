// Starts from one cluster for each shell, so that rigid pieces stay whole, and splits those that fit worst until there
// are more than enough. Then drops those whose loss raises the error least. Small clusters find the parts that are
// truly rigid, where cutting straight to the final number can slice a limb along its length.
#include "solver/decomposition/clustering.hpp"

#include <algorithm>
#include <numeric>

#include "core/statistics.hpp"
#include "solver/decomposition/scale_axes.hpp"

namespace bw {
namespace {

constexpr int most_passes = 64;
constexpr int rounds_per_pass = 2;
constexpr size_t similar_clusters_tried = 2;

/// Clusters with at least this fraction of the worst one's error are split in the same pass.
constexpr double split_threshold = 0.3;
constexpr double kept_in_a_pass = 0.8;

/// The places of the two least errors in a range, or twice the same if it has only one. An earlier one stays the best
/// unless another is below it by `margin`. The choices are masks, since a branch on each would often be mispredicted.
std::pair<uint32_t, uint32_t> best_two(std::span<const float> errors, uint32_t begin, uint32_t end, float margin) {
    const auto choose = [](bool condition, uint32_t yes, uint32_t no) {
        return no ^ ((yes ^ no) & (0U - uint32_t(condition)));
    };
    uint32_t best = begin, second = begin;
    for (uint32_t at = begin + 1; at < end; ++at) {
        const bool is_best = errors[at] + margin < errors[best];
        second = choose(is_best, best, choose(second == best, at, choose(errors[at] < errors[second], at, second)));
        best = choose(is_best, at, best);
    }
    return {best, second};
}

class Clusters {
public:
    Clusters(const Level& level, std::span<const TrajectoryFeatures> features, const Shells& shells)
        : level_(level), features_(features), all_(level.size()), labels_(shells.of_point), second_best_(level.size()),
          count_(shells.count) {
        std::iota(all_.begin(), all_.end(), 0U);
    }

    [[nodiscard]] size_t count() const { return count_; }
    [[nodiscard]] float error() const { return error_; }

    /// Fits a bone to each cluster, after the given bones.
    void fit(Poses given) {
        renumber();
        Skin skin = Skin::rigid(labels_);
        for (Influence& slot : skin.slots) slot.bone += uint32_t(given.bones());
        given.add(count_, {level_.bone_scale});
        level_.fit->set_skin(std::move(skin));
        level_.fit->set_poses(given);
        level_.fit->fit_rigid(error_);
    }

    /// Lloyd's iteration: moves each point to the bone that carries it best, a few times over.
    void relax(int rounds) {
        for (int round = 0; round < rounds; ++round) {
            fit(Poses(0, level_.frames));
            if (round == 0 || similar_.size() != count_)
                similar_ = similar_bones(level_, count_, similar_clusters_tried);
            if (assign() == 0) break;
        }
    }

    /// Drops clusters that are not needed, and more until `most` are left. Returns whether it dropped any.
    bool drop(size_t most) {
        enum Status : uint8_t { stays, dropped, replacement };
        std::vector<Status> statuses(count_);
        const Lists members = Lists::by_label(labels_, count_);
        const std::vector<uint32_t> cheapest = ranked(count_, [&](uint32_t c) { return totals_[c].loss; });
        const size_t surplus = count_ - std::min(count_, most);
        bool any_dropped = false;
        for (size_t rank = 0; rank < count_; ++rank) {
            const uint32_t c = cheapest[rank];
            const bool needless = totals_[c].loss <= double(level_.exact_error) * totals_[c].importance;
            const auto orphaned = [&](uint32_t point) { return statuses[second_best_[point]] == dropped; };
            if ((!needless && rank >= surplus) || statuses[c] == replacement ||
                std::ranges::any_of(members[c], orphaned))
                continue;
            statuses[c] = dropped;
            any_dropped = true;
            for (const uint32_t point : members[c]) statuses[labels_[point] = second_best_[point]] = replacement;
        }
        return any_dropped;
    }

    /// Splits the worst clusters, until there are `most`. Returns whether it split any.
    bool split(size_t most) {
        const size_t before = count_;
        const Lists members = Lists::by_label(labels_, count_);
        double worst = 0;
        for (const uint32_t c : ranked(before, [&](uint32_t c) { return -totals_[c].error; })) {
            if (count_ >= most || totals_[c].error < split_threshold * worst) break;
            if (totals_[c].worst > 4 * level_.exact_error && halve(members[c]))
                worst = std::max(worst, totals_[c].error);
        }
        return count_ > before;
    }

private:
    struct Totals {
        double importance = 0;
        double error = 0;
        double loss = 0; ///< how much the error would rise if its points went to their second-best bones
        float worst = 0;
    };

    /// Leaves no cluster empty.
    void renumber() {
        std::vector<uint32_t> numbers(count_, 0);
        for (const uint32_t label : labels_) numbers[label] = 1;
        count_ = std::reduce(numbers.begin(), numbers.end());
        std::exclusive_scan(numbers.begin(), numbers.end(), numbers.begin(), 0U);
        for (uint32_t& label : labels_) label = numbers[label];
    }

    /// For each point, its own cluster, its neighbours' and those like its own, each once.
    [[nodiscard]] Lists candidates() const {
        const auto bit_of = [](uint32_t cluster) { return uint64_t(1) << cluster % 64; };
        const Lists& neighbours = level_.sample.neighbours;
        Lists lists{std::vector<uint32_t>(labels_.size() + 1),
                    std::vector<uint32_t>(neighbours.items.size() + (1 + similar_clusters_tried) * labels_.size())};
        uint32_t count = 0;
        for (uint32_t point = 0; point < labels_.size(); lists.starts[++point] = count) {
            const uint32_t own = lists.items[count++] = labels_[point];
            uint64_t seen = bit_of(own); // says at once that a cluster is new; with many, not that it is there
            const auto add = [&](uint32_t cluster) {
                const auto first = lists.items.begin() + lists.starts[point], end = lists.items.begin() + count;
                if ((seen & bit_of(cluster)) != 0 && (count_ <= 64 || std::find(first, end, cluster) != end)) return;
                seen |= bit_of(cluster);
                lists.items[count++] = cluster;
            };
            for (const uint32_t neighbour : neighbours[point]) add(labels_[neighbour]);
            for (const uint32_t similar : similar_[own]) add(similar);
        }
        lists.items.resize(count);
        return lists;
    }

    /// Returns how many points moved.
    size_t assign() {
        const Lists bones = candidates();
        const std::vector<float> errors = level_.fit->single_errors(all_, bones);
        std::vector<float> best_errors(labels_.size());
        totals_.assign(count_, {});
        size_t reassigned = 0;
        for (size_t point = 0; point < labels_.size(); ++point) {
            const auto [best, second] =
                best_two(errors, bones.starts[point], bones.starts[point + 1], level_.exact_error);
            reassigned += size_t(labels_[point] != bones.items[best]);
            labels_[point] = bones.items[best];
            second_best_[point] = bones.items[second];
            best_errors[point] = errors[best];

            const double importance = level_.sample.importance[point];
            Totals& totals = totals_[labels_[point]];
            totals.importance += importance;
            totals.error += importance * errors[best];
            totals.loss += second == best ? 1e30 : importance * (errors[second] - errors[best]);
            totals.worst = std::max(totals.worst, errors[best]);
        }
        error_ = level_.mean(best_errors);
        return reassigned;
    }

    /// Cuts across the direction in which the members' trajectory features differ most.
    bool halve(std::span<const uint32_t> members) {
        TrajectoryFeatures mean = TrajectoryFeatures::Zero();
        for (const uint32_t point : members) mean += features_[point] / float(members.size());
        TrajectoryFeatures direction = TrajectoryFeatures::Zero();
        for (const uint32_t point : members)
            if ((features_[point] - mean).square().sum() > direction.square().sum())
                direction = features_[point] - mean;
        for (int pass = 0; pass < 4; ++pass) {
            TrajectoryFeatures next = TrajectoryFeatures::Zero();
            for (const uint32_t point : members)
                next += (features_[point] - mean) * ((features_[point] - mean) * direction).sum();
            direction = next.matrix().stableNormalized();
        }

        const auto beyond = [&](uint32_t point) { return ((features_[point] - mean) * direction).sum() > 0; };
        if (std::ranges::all_of(members, beyond) || std::ranges::none_of(members, beyond)) return false;
        for (const uint32_t point : members)
            if (beyond(point)) labels_[point] = uint32_t(count_);
        ++count_;
        return true;
    }

    const Level& level_;
    std::span<const TrajectoryFeatures> features_;
    std::vector<uint32_t> all_;
    std::vector<uint32_t> labels_;
    std::vector<uint32_t> second_best_;
    size_t count_;
    Lists similar_;
    std::vector<Totals> totals_;
    float error_ = 0;
};

} // namespace

Clustering cluster(const Level& level, std::span<const TrajectoryFeatures> features, const Shells& shells, size_t bones,
                   float cluster_ratio, const Progress& progress) {
    Clusters clusters(level, features, shells);
    const auto most_clusters = size_t(cluster_ratio * float(bones));
    for (int pass = 0;; ++pass) {
        progress.report(1 - 1 / (1 + pass / 8.0));
        clusters.relax(rounds_per_pass);
        if (clusters.drop(most_clusters)) continue;
        if (pass >= most_passes || !clusters.split(most_clusters)) break;
    }
    while (clusters.count() > bones) {
        progress.check();
        clusters.drop(std::max(bones, size_t(kept_in_a_pass * double(clusters.count()))));
        clusters.relax(rounds_per_pass);
    }
    clusters.relax(rounds_per_pass + 1);
    clusters.fit(level.given);
    if (level.bone_scale == BoneScale::axes) choose_scale_axes(*level.fit, level.given.bones());
    return {level.given.bones() + clusters.count(), clusters.error()};
}

} // namespace bw

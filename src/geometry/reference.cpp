#include "geometry/reference.hpp"

#include <deque>

#include "core/error.hpp"

namespace bw {
namespace {

/// Calls `task(first, count, worker)` over `items`, a batch of `lanes` at a time, and reports between rounds.
template <class Task>
void in_batches(size_t items, size_t lanes, size_t workers, Threads& threads, const Progress& progress,
                const Task& task) {
    const size_t round = 2 * workers * lanes;
    for (size_t begin = 0; begin < items; begin += round) {
        progress.report(double(begin) / double(items));
        const size_t end = std::min(items, begin + round);
        threads.run(workers, [&](size_t worker, unsigned) {
            for (size_t first = begin + worker * lanes; first < end; first += workers * lanes)
                task(first, std::min(lanes, end - first), worker);
        });
    }
}

void weaken(std::span<Vec3f> gaps, std::span<const float> strengths) {
    for (size_t point = 0; point < strengths.size(); ++point) gaps[point] = gaps[point] * strengths[point];
}

} // namespace

class Reference::Worker {
public:
    explicit Worker(const Reference& reference)
        : reference_(reference), source_(reference.source_), body_(reference.body_),
          batch_(reference_.mush_ ? body_.size() : 0, reference_.lanes_), plain_(reference_.lanes_),
          full_(reference_.lanes_), gaps_(body_.size()) {}

    template <class Visit> void run(std::span<const uint32_t> poses, const Visit& visit) {
        std::vector<ModelPose> played;
        std::vector<Skinner> skinners;
        const bool has_full_skin = source_.full_skin.size() > 0;
        for (size_t lane = 0; lane < poses.size(); ++lane) {
            const ModelPose& pose = played.emplace_back(reference_.poser_(poses[lane]));
            play(pose, skinners.emplace_back(body_, pose, source_.deformer.skinning), body_.skin, plain_[lane]);
            if (!reference_.mush_) continue;
            if (has_full_skin) play(pose, skinners[lane], source_.full_skin, full_[lane]);
            batch_.set_pose(lane, has_full_skin ? full_[lane] : plain_[lane]);
        }
        if (reference_.mush_) reference_.mush_->run(batch_);
        for (size_t lane = 0; lane < poses.size(); ++lane) {
            if (reference_.mush_) gaps_to_delta_mush(lane);
            else if (source_.given.frames.empty()) gaps_to_dual_quaternions(played[lane], plain_[lane]);
            else gaps_to_given(poses[lane], skinners[lane].origin(), plain_[lane]);
            weaken(gaps_, source_.strengths);
            visit(ReferencePose{poses[lane], played[lane], skinners[lane], plain_[lane], gaps_});
        }
    }

private:
    void play(const ModelPose& pose, const Skinner& skinner, const Skin& skin, std::vector<Vec3f>& positions) const {
        body_.shape(pose, positions);
        for (size_t point = 0; point < positions.size(); ++point)
            positions[point] = skinner.blend(skin[point]) * positions[point];
    }

    void gaps_to_delta_mush(size_t lane) {
        batch_.get_offsets(lane, gaps_);
        for (size_t point = 0; point < full_[lane].size(); ++point)
            gaps_[point] += full_[lane][point] - plain_[lane][point];
    }

    void gaps_to_dual_quaternions(const ModelPose& pose, std::span<const Vec3f> plain) {
        const Skin& skin = source_.full_skin.size() > 0 ? source_.full_skin : body_.skin;
        play(pose, Skinner(body_, pose, Skinning::dual_quaternion), skin, gaps_);
        for (size_t point = 0; point < gaps_.size(); ++point) gaps_[point] -= plain[point];
    }

    void gaps_to_given(size_t pose, const Vec3d& origin, std::span<const Vec3f> plain) {
        std::ranges::fill(gaps_, Vec3f::zero());
        if (!reference_.knows(pose)) return;
        for (size_t point = 0; point < gaps_.size(); ++point)
            if (const uint32_t vertex = source_.given.vertex_of_point[point]; vertex != GivenFrames::none)
                gaps_[point] = as<float>(as<double>(source_.given.frames[pose][vertex]) - origin) - plain[point];
    }

    const Reference& reference_;
    const ReferenceSource& source_;
    const WeldedMesh& body_;
    DeltaMush::Batch batch_;
    std::vector<std::vector<Vec3f>> plain_,
        full_; ///< for each lane: played with the body's skin, and with the full one
    std::vector<Vec3f> gaps_;
};

Reference::Reference(const WeldedMesh& body, Poser poser, ReferenceSource source, const cpu::Kernels& kernels,
                     Threads& threads)
    : body_(body), poser_(std::move(poser)), source_(std::move(source)), lanes_(kernels.lanes), threads_(threads) {
    if (source_.given.frames.empty() && source_.deformer.kind == Deformer::Kind::delta_mush)
        mush_.emplace(body, source_.deformer, kernels);
}

size_t Reference::workers(size_t points, size_t threads) {
    constexpr size_t points_at_once = 600'000;
    return std::min(threads, std::max<size_t>(2, points_at_once / points));
}

void Reference::for_each(std::span<const uint32_t> poses, const Progress& progress,
                         const std::function<void(const ReferencePose&, size_t)>& visit) const {
    std::deque<Worker> pool;
    while (pool.size() < workers(body_.size(), threads_.count())) pool.emplace_back(*this);
    in_batches(poses.size(), lanes_, pool.size(), threads_, progress, [&](size_t first, size_t count, size_t worker) {
        pool[worker].run(poses.subspan(first, count), [&](const ReferencePose& posed) { visit(posed, worker); });
    });
}

void require_finite_pose(float sum) {
    require(std::isfinite(sum), "pose_not_finite",
            "the character's vertices are not finite in every pose; has a bone a huge scale?");
}

void apply_delta_mush(const WeldedMesh& body, std::span<Vec3f> frames, const ReferenceSource& source,
                      const cpu::Kernels& kernels, Threads& threads, const Progress& progress) {
    const DeltaMush mush(body, source.deformer, kernels);
    std::deque<DeltaMush::Batch> batches;
    while (batches.size() < Reference::workers(body.size(), threads.count()))
        batches.emplace_back(body.size(), kernels.lanes);

    const size_t vertices = body.vertices();
    in_batches(frames.size() / vertices, kernels.lanes, batches.size(), threads, progress,
               [&](size_t first, size_t count, size_t worker) {
                   std::vector<Vec3f> points(body.size());
                   for (size_t lane = 0; lane < count; ++lane) {
                       const Vec3f* frame = &frames[(first + lane) * vertices];
                       for (size_t i = 0; i < points.size(); ++i) points[i] = frame[body.copies[i][0]] - frame[0];
                       batches[worker].set_pose(lane, points);
                   }
                   mush.run(batches[worker]);
                   for (size_t lane = 0; lane < count; ++lane) {
                       batches[worker].get_offsets(lane, points);
                       weaken(points, source.strengths);
                       for (size_t vertex = 0; vertex < vertices; ++vertex)
                           frames[(first + lane) * vertices + vertex] += points[body.point_of_vertex[vertex]];
                   }
               });
}

} // namespace bw

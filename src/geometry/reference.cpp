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

} // namespace

class Reference::Worker {
public:
    explicit Worker(const Reference& reference)
        : reference_(reference), body_(reference.body_), batch_(reference_.mush_ ? body_.size() : 0, reference_.lanes_),
          plain_(reference_.lanes_), gaps_(body_.size()) {}

    template <class Visit> void run(std::span<const uint32_t> poses, const Visit& visit) {
        std::vector<ModelPose> played;
        std::vector<Skinner> skinners;
        for (size_t lane = 0; lane < poses.size(); ++lane) {
            const ModelPose& pose = played.emplace_back(reference_.poser_(poses[lane]));
            play(pose, skinners.emplace_back(body_, pose, reference_.skinning_), plain_[lane]);
            if (reference_.mush_) batch_.set_pose(lane, plain_[lane]);
        }
        if (reference_.mush_) reference_.mush_->run(batch_);
        for (size_t lane = 0; lane < poses.size(); ++lane) {
            if (reference_.mush_) batch_.get_offsets(lane, gaps_);
            else find_gaps(poses[lane], played[lane], skinners[lane].origin(), plain_[lane]);
            visit(ReferencePose{poses[lane], played[lane], skinners[lane], plain_[lane], gaps_});
        }
    }

private:
    void play(const ModelPose& pose, const Skinner& skinner, std::vector<Vec3f>& positions) const {
        body_.shape(pose, positions);
        for (size_t point = 0; point < positions.size(); ++point) positions[point] = skinner[point] * positions[point];
    }

    void find_gaps(size_t pose, const ModelPose& played, const Vec3d& origin, std::span<const Vec3f> plain) {
        if (reference_.given_.empty()) play(played, Skinner(body_, played, Skinning::dual_quaternion), gaps_);
        for (size_t point = 0; point < gaps_.size(); ++point) {
            if (!reference_.given_.empty())
                gaps_[point] = as<float>(as<double>(reference_.given_[pose][body_.copies[point][0]]) - origin);
            gaps_[point] -= plain[point];
        }
    }

    const Reference& reference_;
    const WeldedMesh& body_;
    DeltaMush::Batch batch_;
    std::vector<std::vector<Vec3f>> plain_; ///< for each lane
    std::vector<Vec3f> gaps_;
};

Reference::Reference(const WeldedMesh& body, Poser poser, std::vector<const Vec3f*> given, const Deformer& deformer,
                     const cpu::Kernels& kernels, Threads& threads)
    : body_(body), poser_(std::move(poser)), given_(std::move(given)), skinning_(deformer.skinning),
      lanes_(kernels.lanes), threads_(threads) {
    if (given_.empty() && deformer.kind == Deformer::Kind::delta_mush) mush_.emplace(body, deformer, kernels);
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

void apply_delta_mush(const Model& character, std::span<Vec3f> frames, const Deformer& deformer,
                      const cpu::Kernels& kernels, Threads& threads, const Progress& progress) {
    const WeldedMesh body(character);
    const DeltaMush mush(body, deformer, kernels);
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
                       for (size_t vertex = 0; vertex < vertices; ++vertex)
                           frames[(first + lane) * vertices + vertex] += points[body.point_of_vertex[vertex]];
                   }
               });
}

} // namespace bw

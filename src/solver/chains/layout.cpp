#include "solver/chains/layout.hpp"

#include <array>
#include <map>

#include "core/statistics.hpp"

namespace bw {
namespace {

/// A strip's points, with those of its mirror image brought over.
struct StripShape {
    std::vector<StrandPoint> points;
    float mass = 0, length = 0;
    size_t copies = 1; ///< two for a strip on the left, and none for its image
    size_t bones = 1;
};

StripShape shape_of(std::span<const Strip> strips, size_t index, std::span<const StrandPoint> points,
                    const std::optional<MirrorPlane>& plane) {
    StripShape shape;
    const Side side = strips[index].side;
    shape.copies = side == Side::none ? 1 : side == Side::left ? 2 : 0;
    if (side == Side::right) return shape;
    for (const uint32_t point : strips[index].points) shape.points.push_back(points[point]);
    if (plane)
        for (const uint32_t point : strips[side == Side::left ? index + 1 : index].points)
            shape.points.push_back(plane->image_of(points[point]));
    for (const StrandPoint& point : shape.points) {
        shape.mass += point.importance;
        shape.length += (point.length - shape.length) * ratio(point.importance, shape.mass);
    }
    if (plane) shape.mass /= 2;
    return shape;
}

/// Each further bone goes where the bones are longest, and carry most.
void share_bones(std::span<StripShape> shapes, size_t bones) {
    for (size_t left = bones - shapes.size();;) {
        const auto need = [&](const StripShape& shape) {
            const bool fits = shape.copies > 0 && shape.copies <= left && shape.bones < shape.points.size();
            return fits ? shape.mass * shape.length * shape.length / std::pow(float(shape.bones) + 0.5F, 3.0F) : -1;
        };
        StripShape& neediest = *std::ranges::max_element(shapes, {}, need);
        if (need(neediest) < 0) return;
        ++neediest.bones;
        left -= neediest.copies;
    }
}

/// The middle of a strip at one depth, by locally weighted linear regression over about `width`.
Vec3f middle_at(const StripShape& shape, float depth, float width) {
    constexpr double of_ends = 0.02; // they show a strip's direction where it has few points
    double sum = 0, offsets = 0, squares = 0;
    Vec3d positions = Vec3d::zero(), moments = Vec3d::zero();
    const auto add = [&](const Vec3f& position, float at, double importance) {
        const double offset = (at - depth) / width, weight = importance * (std::exp(-offset * offset / 2) + 1e-6);
        sum += weight;
        offsets += weight * offset;
        squares += weight * offset * offset;
        positions += as<double>(position) * weight;
        moments += as<double>(position) * (weight * offset);
    };
    for (const StrandPoint& point : shape.points) {
        add(point.position, point.depth, point.importance);
        add(point.root, 0, of_ends * point.importance);
    }
    squares += 1e-6 * sum;
    return as<float>((positions * squares - moments * offsets) * ratio(1.0, sum * squares - offsets * offsets));
}

Chain chain_along(const StripShape& shape, float taper) {
    constexpr float shortest_bone = 1e-3F;
    Chain chain;
    const float width = 0.4F * shape.length / float(std::max<size_t>(shape.bones, 3));
    for (size_t joint = 0; joint <= shape.bones; ++joint) {
        Vec3f position = middle_at(shape, shape.length * std::pow(float(joint) / float(shape.bones), taper), width);
        if (joint > 0 && length(position - chain.joints.back()) < shortest_bone) // as a strip all round a pin has them
            position = chain.joints.back() - Vec3f{0, shortest_bone, 0};
        chain.joints.push_back(position);
    }
    for (const StrandPoint& point : shape.points) chain.facing += point.normal * (point.importance / shape.mass);
    return chain;
}

Chain mirror_image(Chain chain, const MirrorPlane& plane) {
    for (Vec3f& joint : chain.joints) joint = plane.image_of(joint);
    chain.facing = plane.image_of_direction(chain.facing);
    return chain;
}

/// The given bone that most of a strip hangs from.
uint32_t parent_of(const Strip& strip, std::span<const StrandPoint> points) {
    std::map<uint32_t, float> masses;
    for (const uint32_t point : strip.points) masses[points[point].bone] += points[point].importance;
    if (masses.empty())
        return std::ranges::min(points, {},
                                [&](const StrandPoint& p) { return squared(p.position - strip.centre.root); })
            .bone;
    return std::ranges::max_element(masses, {}, [](const auto& entry) { return entry.second; })->first;
}

/// A point is wholly on a bone at that bone's middle, and wholly on what holds it at the depth of zero.
void add_weights_along(WeightTally& tally, const Chain& chain, float length, float taper, const StrandPoint& point,
                       float share) {
    const float row = std::min(std::pow(ratio(point.depth, length), 1 / taper) * float(chain.bones()) - 0.5F,
                               float(chain.bones() - 1));
    const uint32_t above = chain.first_bone + uint32_t(std::max(row, 0.0F));
    const float below = row - std::floor(row);
    if (row < 0) tally.add(std::array{Influence{point.bone, -2 * row}, Influence{above, 1 + 2 * row}}, share);
    else tally.add(std::array{Influence{above, 1 - below}, Influence{above + uint32_t(below > 0), below}}, share);
}

Skin weights_by_place(std::span<const StrandPoint> points, std::span<const Strip> strips, std::span<const Chain> chains,
                      std::span<const float> lengths, float taper) {
    Skin skin(points.size(), 4);
    WeightTally tally(chains.back().first_bone + chains.back().bones());
    std::vector<uint32_t> nearest = first_indices(strips.size());
    const auto second = nearest.begin() + ptrdiff_t(strips.size() > 1);
    for (size_t i = 0; i < points.size(); ++i) {
        const StrandEnds ends = ends_of(points[i]);
        std::ranges::partial_sort(nearest, second + 1, {}, [&](uint32_t strip) {
            return std::pair(squared(strips[strip].centre - ends), strip);
        });
        const StrandEnds &from = strips[nearest[0]].centre, across = strips[*second].centre - from;
        const float share = std::clamp(ratio(dot(ends - from, across), squared(across)), 0.0F, 1.0F);
        add_weights_along(tally, chains[nearest[0]], lengths[nearest[0]], taper, points[i], 1 - share);
        add_weights_along(tally, chains[*second], lengths[*second], taper, points[i], share);
        tally.take_into(skin[i]);
    }
    return skin;
}

} // namespace

ChainLayout lay_out_chains(std::span<const StrandPoint> points, const ChainPlan& plan,
                           const std::optional<MirrorPlane>& plane) {
    const auto [count, bones, given, taper] = plan;
    if (count == 0 || std::ranges::all_of(points, &StrandPoint::is_held)) {
        std::vector<uint32_t> holders(points.size());
        std::ranges::transform(points, holders.begin(), &StrandPoint::bone);
        return {{}, Skin::rigid(holders)};
    }
    const std::vector<Strip> strips = cut_strips(points, count, plane);
    std::vector<StripShape> shapes;
    for (size_t i = 0; i < strips.size(); ++i) shapes.push_back(shape_of(strips, i, points, plane));
    share_bones(shapes, bones);

    ChainLayout layout;
    std::vector<float> lengths;
    auto next_bone = uint32_t(given);
    for (size_t i = 0; i < strips.size(); ++i) {
        const bool is_image = plane && strips[i].side == Side::right;
        Chain chain = is_image ? mirror_image(layout.chains.back(), *plane) : chain_along(shapes[i], taper);
        chain.parent = parent_of(strips[i], points);
        chain.first_bone = next_bone;
        chain.side = strips[i].side;
        next_bone += uint32_t(chain.bones());
        lengths.push_back(shapes[i - size_t(is_image)].length);
        layout.chains.push_back(std::move(chain));
    }
    layout.skin = weights_by_place(points, strips, layout.chains, lengths, taper);
    return layout;
}

float length_over_spacing(std::span<const Chain> chains) {
    if (chains.size() < 2) return INFINITY;
    const auto middle = [](const Chain& chain) { return (chain.joints.front() + chain.joints.back()) * 0.5F; };
    float lengths = 0, spacings = 0;
    for (const Chain& chain : chains) {
        float nearest = INFINITY;
        for (const Chain& other : chains)
            if (&other != &chain) nearest = std::min(nearest, length(middle(other) - middle(chain)));
        spacings += nearest;
        lengths += length(chain.joints.back() - chain.joints.front()) / float(chain.bones());
    }
    return lengths / (spacings + 1e-9F);
}

Poses with_chains(Poses given, std::span<const Chain> chains) {
    for (const Chain& chain : chains) {
        given.add(chain.bones());
        for (uint32_t i = 0; i < chain.bones(); ++i)
            given.joints[chain.first_bone + i] = {int32_t(i == 0 ? chain.parent : chain.first_bone + i - 1),
                                                  chain.joints[i]};
    }
    return given;
}

} // namespace bw

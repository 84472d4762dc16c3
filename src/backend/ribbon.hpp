// The tiny problem on which a card is checked against the CPU.
#pragma once

#include <numbers>

#include "backend/backend.hpp"
#include "core/faces.hpp"

namespace bw {

/// A ribbon with a wave running along it, and a few columns of vertices for each bone.
struct Ribbon {
    static constexpr uint32_t columns_per_bone = 4, rows = 3, frame_count = 5;
    static constexpr float spacing = 0.05F;

    size_t bones;
    std::vector<std::vector<Vec3f>> positions{frame_count};
    std::shared_ptr<Lists> faces = std::make_shared<Lists>();
    Points points;
    Skin skin;
    UnitSpace space{std::vector<Vec3f>(frame_count), {}, 1};

    explicit Ribbon(size_t bone_count) : bones(bone_count) {
        std::vector<uint32_t> clusters;
        for (uint32_t vertex = 0; vertex < bones * columns_per_bone * rows; ++vertex) {
            add_vertex(vertex, vertex / rows, vertex % rows);
            clusters.push_back(vertex / rows / columns_per_bone);
        }
        skin = Skin::rigid(clusters);
        points.rest = positions[0];
        points.spacing.assign(points.size(), spacing * spacing);
        for (const auto [a, b, c] : points.stencils)
            points.rest_normals.push_back(normalized(face_normal(points.rest.data(), a, b, c)));
    }

    [[nodiscard]] Frames frames() const { return frames_over(positions); }

    /// Sines of different frequencies, which are orthonormal.
    [[nodiscard]] static DetailAmounts amounts(size_t keys) {
        constexpr float periods = frame_count + 1;
        DetailAmounts amounts{std::min<size_t>(keys, frame_count / 2), frame_count};
        for (size_t key = 1; key <= amounts.keys; ++key)
            for (size_t frame = 1; frame <= frame_count; ++frame)
                amounts.values.push_back(std::sqrt(2 / periods) *
                                         std::sin(std::numbers::pi_v<float> * float(key * frame) / periods));
        return amounts;
    }

private:
    void add_vertex(uint32_t vertex, uint32_t column, uint32_t row) {
        constexpr uint32_t longest = 64 * columns_per_bone; // it starts again there, so that floats stay precise
        const float along = spacing * float(column % longest), across = spacing * float(row);
        for (uint32_t frame = 0; frame < frame_count; ++frame) {
            const float wave = 0.03F * std::sin(9 * along + 5 * across + float(frame));
            positions[frame].push_back({along + 0.3F * wave, across, wave});
        }
        const uint32_t beside = column > 0 ? vertex - rows : vertex + rows, above = row > 0 ? vertex - 1 : vertex + 1;
        points.vertices.push_back(vertex);
        points.stencils.push_back({vertex, beside, above});
        points.neighbours.items.insert(points.neighbours.items.end(), {beside, above});
        points.neighbours.close_list();
        if (column == 0 || row == 0) return;
        faces->items.insert(faces->items.end(), {vertex, beside, beside - 1, above});
        faces->close_list();
    }
};

/// The same bones, free to scale or hanging in short chains.
inline Poses with_freedoms(Poses poses, BoneScale scale, bool in_chains, const Ribbon& ribbon) {
    for (size_t bone = 0; bone < poses.bones(); ++bone) {
        poses.scalings[bone].kind = scale;
        if (in_chains && bone % 4 > 0)
            poses.joints[bone] = {int32_t(bone - 1),
                                  ribbon.points.rest[bone * Ribbon::columns_per_bone * Ribbon::rows]};
    }
    return poses;
}

/// The ribbon on one joint, which stays where it is.
inline Mesh still_mesh(const Ribbon& ribbon) {
    return {"",
            ribbon.points.rest,
            ribbon.points.rest_normals,
            ribbon.faces,
            Skin::rigid(std::vector<uint32_t>(ribbon.points.size())),
            {0},
            {Affine<float>::identity()},
            {}};
}

} // namespace bw

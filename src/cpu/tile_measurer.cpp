#include "cpu/tile_measurer.hpp"

namespace bw::cpu {
namespace {

FrameFigures figures_in(const BlockFigures& block, size_t lane, const MeshTile& tile) {
    FrameFigures figures;
    figures.worst_mm = block.worst_mm[lane];
    figures.worst_vertex = tile.vertices[size_t(block.worst_vertex[lane])];
    figures.squares = block.squares[lane];
    figures.facet.add_sums(block.facet[0][lane], block.facet[1][lane]);
    figures.shading.add_sums(block.shading[0][lane], block.shading[1][lane]);
    figures.low = {block.low[0][lane], block.low[1][lane], block.low[2][lane]};
    figures.high = {block.high[0][lane], block.high[1][lane], block.high[2][lane]};
    return figures;
}

} // namespace

void TileMeasurer::measure(const MeshTile& tile, const MeasuredRun& run, std::span<FrameFigures> figures,
                           std::span<LargestGaps> largest) {
    const size_t lanes = kernels_->lanes;
    make_room(tile, run);
    for (size_t block = 0; block * lanes < run.frames; ++block) {
        load_source(tile, run, block);
        for (size_t model = 0; model < run.models.size(); ++model) {
            const BlockFigures found = compare(tile, run.models[model], model, block);
            for (size_t lane = 0; lane < lanes && block * lanes + lane < run.frames; ++lane) {
                const size_t row = model * run.frames + block * lanes + lane;
                figures[row] = figures_in(found, lane, tile);
                if (found.worst_mm[lane] >= largest[row].threshold())
                    largest[row].add(gaps_mm_.data() + lane, tile.own_vertices, lanes);
            }
        }
    }
}

void TileMeasurer::raise_worst(const MeshTile& tile, size_t model, std::span<float> vertex_worst_mm) const {
    const size_t lanes = kernels_->lanes;
    const float* gaps = worst_gaps_mm_.data() + model * tile.own_vertices * lanes;
    for (size_t i = 0; i < tile.own_vertices; ++i) {
        float worst = vertex_worst_mm[tile.vertices[i]];
        for (size_t lane = 0; lane < lanes; ++lane) worst = larger(worst, gaps[i * lanes + lane]);
        vertex_worst_mm[tile.vertices[i]] = worst;
    }
}

void TileMeasurer::make_room(const MeshTile& tile, const MeasuredRun& run) {
    const std::span<const uint32_t> all = tile.vertices, own = all.first(tile.own_vertices);
    arrays_.resize(run.models.size() + 1);
    meshes_.clear();
    for (size_t model = 0; model < run.models.size(); ++model)
        meshes_.push_back(run.models[model].gather(model == 0 ? all : own, arrays_[model]));
    if (run.source != nullptr) meshes_.push_back(run.source->gather(all, arrays_.back()));

    const size_t lanes = kernels_->lanes;
    const auto room = [&](size_t count) { return (count + 255) / 256 * 256 * lanes; }; // so that it seldom grows
    for (Floats* vectors : {&source_, &gaps_, &normals_}) vectors->reserve(3 * room(all.size()));
    scratch_.reserve(6 * room(all.size()));
    side_ranges_.reserve(6 * room(tile.own_triangles));
    gaps_mm_.reserve(room(own.size()));
    worst_gaps_mm_.reserve(run.models.size() * room(own.size()));
    std::fill_n(worst_gaps_mm_.data(), run.models.size() * own.size() * lanes, 0.0F);
}

void TileMeasurer::load_source(const MeshTile& tile, const MeasuredRun& run, size_t block) {
    if (run.source == nullptr)
        return kernels_->gather_positions(run.blocks[block], tile.vertices.data(), tile.vertices.size(),
                                          source_.data());
    BlockFigures unused;
    kernels_->play_vertices({meshes_.back(), 0, run.source->joints(block), run.source->amounts(block), nullptr,
                             scratch_.data(), source_.data(), nullptr, nullptr, nullptr, &unused});
}

BlockFigures TileMeasurer::compare(const MeshTile& tile, const PackedPlayback& playback, size_t model, size_t block) {
    const bool with_surface = model == 0 && !tile.triangles.empty();
    BlockFigures figures{};
    kernels_->play_vertices({meshes_[model], tile.own_vertices, playback.joints(block), playback.amounts(block),
                             source_.data(), scratch_.data(), with_surface ? gaps_.data() : nullptr,
                             with_surface ? normals_.data() : nullptr, gaps_mm_.data(),
                             worst_gaps_mm_.data() + model * tile.own_vertices * kernels_->lanes, &figures});
    if (with_surface)
        kernels_->compare_surface({tile.vertices.size(), tile.own_vertices, tile.triangles.data(),
                                   tile.triangles.size() / 3, tile.own_triangles, source_.data(), gaps_.data(),
                                   normals_.data(), scratch_.data(), side_ranges_.data(), block == 0, &figures});
    return figures;
}

} // namespace bw::cpu

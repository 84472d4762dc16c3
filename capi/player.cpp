// The player: running a table's drivers on poses that the caller gives.
#include <cmath>

#include "drivers.hpp"
#include "model/table_player.hpp"

using namespace bw;
using namespace bw::capi;

struct bw_player {
    TablePlayer player;
};

namespace {

Affine<double> read_placement(const double* numbers) {
    Affine<double> placement = Affine<double>::identity();
    if (numbers != nullptr) std::memcpy(&placement, numbers, sizeof placement);
    require(std::isfinite(dot(placement, placement)), "bad_argument", "the placement is not finite");
    return placement;
}

/// The driven nodes' matrices are only written, so they may hold anything.
std::span<Affine<double>> checked_pose(double* local, const TablePlayer& player) {
    const std::span matrices(reinterpret_cast<Affine<double>*>(&needed(local, "local")), player.nodes().size());
    for (size_t node = 0; node < matrices.size(); ++node)
        if (!player.drives(node) && !std::isfinite(dot(matrices[node], matrices[node])))
            refuse("bad_node", "node {index} has a transform that is not finite", node);
    return matrices;
}

} // namespace

bw_status bw_player_create(const bw_drivers* drivers, const bw_model* model, bw_player** player, bw_error* error) {
    return guarded(error, [&] {
        needed(player, "player") = nullptr;
        *player = new bw_player{TablePlayer(table_of(drivers), needed(model, "model").model)};
    });
}

void bw_player_destroy(bw_player* player) { delete player; }

bw_status bw_player_reset(bw_player* player, bw_error* error) {
    return guarded(error, [&] { needed(player, "player").player.reset(); });
}

bw_status bw_player_get_detail(const bw_player* player, size_t garment, float* amounts, bw_error* error) {
    return guarded(error, [&] {
        const TablePlayer& held = needed(player, "player").player;
        if (!item(held.table().garments, garment, "garment")->detail_keys.empty())
            std::ranges::copy(held.detail_amounts(garment), &needed(amounts, "amounts"));
    });
}

bw_status bw_player_step(bw_player* player, double seconds, const double* placement, double* local, float* amounts,
                         bw_error* error) {
    return guarded(error, [&] {
        TablePlayer& held = needed(player, "player").player;
        require(seconds >= 0 && std::isfinite(seconds), "bad_argument", "the time is {value}", seconds);
        const Affine<double> into_world = read_placement(placement);
        held.step(checked_pose(local, held), into_world, seconds,
                  {amounts, amounts == nullptr ? 0 : held.shape_keys()});
    });
}

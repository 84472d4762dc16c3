#include "cpu/lanes.hpp"

namespace bw::cpu::BW_SIMD {

extern const Kernels kernels;
const Kernels kernels{BW_SIMD_NAME, lanes,      gather_positions, pack_paths,    single_errors,
                      sum_moments,  fit_rigid,  refine_poses,     solve_weights, residual,
                      solve_detail, delta_mush, fit_shapes,       play_vertices, compare_surface};

} // namespace bw::cpu::BW_SIMD

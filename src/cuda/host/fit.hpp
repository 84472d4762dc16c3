#pragma once

#include "backend/backend.hpp"
#include "cuda/host/frame_store.hpp"

namespace bw::cuda {

/// As `Backend::load`. `device` must outlive the fit.
std::unique_ptr<Fit> load_fit(Device& device, FrameStore& store, Out<Factorisations> factorisations,
                              const Points& points, Frames& frames, const UnitSpace& space);

} // namespace bw::cuda

// Each suite prints its table as it goes, and returns the same figures.
#pragma once

#include "run.hpp"

namespace bench {

/// The cases of a baselines file as whole commands, by stage, and at each quality, beside the peer if there is one.
Json baseline_suite(const std::filesystem::path& baselines, const std::string& peer, const Settings& settings);

/// How time and memory grow, on subdivided simulations from that folder.
Json scale_suite(const std::filesystem::path& simulations, const Settings& settings);

/// Whole commands beside their solves, on files from that folder and on millions of vertices.
Json command_suite(const std::filesystem::path& data, const Settings& settings);

/// Whole commands with detail keys, a garment's driver, chains and springs: as their files are, and subdivided.
Json feature_suite(const std::filesystem::path& data, Settings settings);

/// Correctives on the mannequin from that folder: as it is, and subdivided into three meshes.
Json corrective_suite(const std::filesystem::path& characters, const Settings& settings);

/// The wardrobe's garments from that folder: the time to fit a driver and to step it, and its table's size.
Json garment_suite(const std::filesystem::path& data, Settings settings);

/// Each stage of a bake on the card and on the CPU, at three sizes made from the example, or with `tiny` at its own.
Json gpu_suite(const std::filesystem::path& example, bool tiny, const Settings& settings);

/// The hottest kernels' arithmetic on one thread, against what the processor can do.
Json kernel_suite(const Settings& settings);

} // namespace bench

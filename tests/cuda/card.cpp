#include "card.hpp"

#include <cstdio>
#include <stdexcept>

#include "cuda/host/cuda_backend.hpp"

const char* test_module() { return std::getenv("BONEWRIGHT_TEST_MODULE"); }

std::unique_ptr<bw::Accelerator> open_card() {
    constexpr int skipped = 77;
    if (test_module() == nullptr) throw std::runtime_error("BONEWRIGHT_TEST_MODULE must name a CUDA module");
    const bw::cuda::Module module(test_module());
    try {
        static_cast<void>(module.count_cards());
    } catch (const bw::Unavailable& error) {
        std::printf("Skipped: %s\n", error.what());
        std::exit(skipped);
    }
    static bw::Threads one(1); // which any thread can use
    return bw::cuda::make_backend(module, 0, one);
}

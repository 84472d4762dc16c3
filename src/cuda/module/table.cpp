// The module's one export. No exception crosses it.
#include <cstdio>
#include <optional>

#include "cuda/module/session.hpp"

using namespace bw::cuda;

struct bw_cuda_session {
    Driver driver;
    int card = 0;
    std::optional<Session> session;
};

namespace {

template <class Body> int guarded(bw_cuda_failure* failure, const Body& body) noexcept {
    try {
        body();
        return 0;
    } catch (const std::exception& error) {
        std::snprintf(failure->reason, sizeof failure->reason, "%s", error.what());
        return 1;
    }
}

template <class Body> int with_context(bw_cuda_session* of, bw_cuda_failure* failure, const Body& body) noexcept {
    return guarded(failure, [&] {
        ContextGuard guard(of->driver, of->card);
        body(of->session);
        guard.restore();
    });
}

void close_session(bw_cuda_session* session) {
    bw_cuda_failure ignored; // handles can be destroyed without their context too
    with_context(session, &ignored, [](auto& s) { s.reset(); });
    delete session;
}

int open_session(int32_t card, bw_cuda_session** opened, bw_cuda_room* room, bw_cuda_failure* failure) {
    return guarded(failure, [&] {
        require_suitable(card);
        std::unique_ptr<bw_cuda_session, void (*)(bw_cuda_session*)> session(new bw_cuda_session{{}, card, {}},
                                                                             close_session);
        ContextGuard guard(session->driver, card);
        session->session.emplace(card);
        *room = session->session->room();
        guard.restore();
        *opened = session.release();
    });
}

constexpr bw_cuda_table table{
    BW_CUDA_TABLE_VERSION,
    BW_VERSION,
    [](int32_t* count, bw_cuda_failure* failure) { return guarded(failure, [&] { *count = count_cards(); }); },
    [](int32_t card, bw_cuda_card* facts, bw_cuda_failure* failure) {
        return guarded(failure, [&] { *facts = describe_card(card); });
    },
    open_session,
    close_session,
    [](bw_cuda_session* session, size_t bytes, void** memory, bw_cuda_failure* failure) {
        return with_context(session, failure, [&](auto& s) { *memory = s->allocate(bytes); });
    },
    [](bw_cuda_session* session, void* memory, bw_cuda_failure* failure) {
        return with_context(session, failure, [&](auto& s) { s->release(memory); });
    },
    [](bw_cuda_session* session, void* memory, size_t bytes, bw_cuda_failure* failure) {
        return with_context(session, failure, [&](auto& s) { s->zero(memory, bytes); });
    },
    [](bw_cuda_session* session, void* to, const void* from, size_t bytes, bw_cuda_failure* failure) {
        return with_context(session, failure, [&](auto& s) { s->copy(to, from, bytes, cudaMemcpyHostToDevice); });
    },
    [](bw_cuda_session* session, void* to, const void* from, size_t bytes, bw_cuda_failure* failure) {
        return with_context(session, failure, [&](auto& s) { s->copy(to, from, bytes, cudaMemcpyDeviceToHost); });
    },
    [](bw_cuda_session* session, bw_cuda_failure* failure) {
        return with_context(session, failure, [&](auto& s) { s->wait(); });
    },
    [](bw_cuda_session* session, uint32_t kernel, const void* task, size_t bytes, size_t count,
       bw_cuda_failure* failure) {
        return with_context(session, failure, [&](auto& s) { s->launch(kernel, task, bytes, count); });
    },
    [](bw_cuda_session* session, const bw_cuda_keys* keys, uint64_t** result, bw_cuda_failure* failure) {
        return with_context(session, failure, [&](auto& s) { *result = s->sort(*keys); });
    },
    [](bw_cuda_session* session, const bw_cuda_product* product, bw_cuda_failure* failure) {
        return with_context(session, failure, [&](auto& s) { s->multiply(*product); });
    },
    [](bw_cuda_session* session, const bw_cuda_systems* systems, bw_cuda_failure* failure) {
        return with_context(session, failure, [&](auto& s) { s->solve(*systems); });
    }};

} // namespace

#ifdef _WIN32
#define BW_EXPORT __declspec(dllexport)
#else
#define BW_EXPORT __attribute__((visibility("default")))
#endif

extern "C" BW_EXPORT const bw_cuda_table* bw_cuda_get_table() { return &table; }

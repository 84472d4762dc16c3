// The calls of cuBLAS and cuSOLVER that the module makes, as NVIDIA documents them, done by Eigen. Matrices go column
// by column, `ld` numbers apart.
#include <cmath>

#include <Eigen/Cholesky>

#pragma GCC visibility push(default)
#include <cublas_v2.h>
#include <cusolverDn.h>
#pragma GCC visibility pop

#include "emulator.hpp"

using namespace emulator;

struct cublasContext {
    cudaStream_t stream = nullptr;
};

struct cusolverDnContext {
    cudaStream_t stream = nullptr;
};

namespace {

using Matrix = Eigen::Map<Eigen::MatrixXf, Eigen::Unaligned, Eigen::OuterStride<>>;

constexpr int largest_batch = 65535;

Matrix matrix_at(const float* first, int rows, int columns, int ld) {
    demand(rows > 0 && columns > 0 && ld >= rows, "a leading dimension must be at least the number of rows");
    demand(on_device(first, (size_t(ld) * size_t(columns - 1) + size_t(rows)) * sizeof(float)),
           "a matrix must lie within one allocation on the device");
    return {const_cast<float*>(first), rows, columns, Eigen::OuterStride<>(ld)};
}

template <class T> void demand_array(T* first, int count) {
    demand(count > 0 && count <= largest_batch, "a batch's size is out of range");
    demand(on_device(first, size_t(count) * sizeof(T)), "a batch's arrays must be on the device");
}

/// Returns `info`. BW_EMULATE_INDEFINITE makes it fail openly, and BW_EMULATE_NAN_FACTORS without a word.
int factorise(Matrix a) {
    const Eigen::LLT<Eigen::MatrixXf, Eigen::Lower> factors(a);
    const bool failed = factors.info() != Eigen::Success || setting("INDEFINITE", 0) != 0;
    a.setConstant(failed ? 1 : NAN); // the other triangle is workspace
    if (!failed && setting("NAN_FACTORS", 0) == 0) a.triangularView<Eigen::Lower>() = factors.matrixLLT();
    return int(failed);
}

} // namespace

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
    demand_context();
    if (fails("cublasCreate")) return CUBLAS_STATUS_ALLOC_FAILED;
    *handle = new cublasContext;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    demand_context();
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t streamId) {
    handle->stream = streamId;
    return fails("cublasSetStream") ? CUBLAS_STATUS_INTERNAL_ERROR : CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "an emulated failure"; }

/// BW_EMULATE_ERROR_PERCENT makes the product wrong by that much.
cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n,
                              int k, const float* alpha, const float* A, int lda, const float* B, int ldb,
                              const float* beta, float* C, int ldc) {
    demand_context();
    demand(transa == CUBLAS_OP_N && transb == CUBLAS_OP_N, "transposes are not emulated");
    if (fails("cublasSgemm")) return CUBLAS_STATUS_EXECUTION_FAILED;
    enqueue(handle->stream, [=, scale = *alpha * (1 + float(setting("ERROR_PERCENT", 0)) / 100), kept = *beta] {
        Matrix c = matrix_at(C, m, n, ldc);
        if (kept == 0) c.setZero(); // it need not hold numbers then
        c *= kept;
        c.noalias() += scale * matrix_at(A, m, k, lda) * matrix_at(B, k, n, ldb);
    });
    return CUBLAS_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
    demand_context();
    if (fails("cusolverDnCreate")) return CUSOLVER_STATUS_ALLOC_FAILED;
    *handle = new cusolverDnContext;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
    demand_context();
    delete handle;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t streamId) {
    handle->stream = streamId;
    return fails("cusolverDnSetStream") ? CUSOLVER_STATUS_INTERNAL_ERROR : CUSOLVER_STATUS_SUCCESS;
}

/// A matrix that is not positive definite shows only in its `info`.
cusolverStatus_t cusolverDnSpotrfBatched(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, float* Aarray[],
                                         int lda, int* infoArray, int batchSize) {
    demand_context();
    demand(uplo == CUBLAS_FILL_MODE_LOWER, "the upper triangle is not emulated");
    if (fails("cusolverDnSpotrfBatched")) return CUSOLVER_STATUS_EXECUTION_FAILED;
    enqueue(handle->stream, [=] {
        demand_array(Aarray, batchSize);
        demand_array(infoArray, batchSize);
        counts().factorised_systems += size_t(batchSize);
        for (int i = 0; i < batchSize; ++i) infoArray[i] = factorise(matrix_at(Aarray[i], n, n, lda));
    });
    return CUSOLVER_STATUS_SUCCESS;
}

/// `d_info` is one number for the whole batch.
cusolverStatus_t cusolverDnSpotrsBatched(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, int nrhs, float* A[],
                                         int lda, float* B[], int ldb, int* d_info, int batchSize) {
    demand_context();
    demand(uplo == CUBLAS_FILL_MODE_LOWER, "the upper triangle is not emulated");
    demand(nrhs == 1, "potrsBatched takes one right-hand side");
    if (fails("cusolverDnSpotrsBatched")) return CUSOLVER_STATUS_EXECUTION_FAILED;
    enqueue(handle->stream, [=] {
        demand_array(A, batchSize);
        demand_array(B, batchSize);
        demand_array(d_info, 1);
        for (int i = 0; i < batchSize; ++i) {
            const Matrix factor = matrix_at(A[i], n, n, lda);
            auto vector = matrix_at(B[i], n, 1, ldb).col(0);
            vector = factor.triangularView<Eigen::Lower>().solve(vector).eval();
            vector = factor.transpose().triangularView<Eigen::Upper>().solve(vector).eval();
        }
        *d_info = 0;
    });
    return CUSOLVER_STATUS_SUCCESS;
}

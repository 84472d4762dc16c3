// Vectors and transforms over any number type: float, double or a SIMD batch.
#pragma once

#include <cmath>

// Files built for different instruction sets share these functions. Forced inlining leaves no copy
// that the linker could hand to a processor that cannot run it.
#if defined(__CUDACC__)
#define BW_INLINE __host__ __device__ __forceinline__
#elif defined(_MSC_VER)
#define BW_INLINE __forceinline
#else
#define BW_INLINE [[gnu::always_inline]] inline
#endif

namespace bw {

// The scalar forms of what a SIMD batch offers, so that one template serves both.
BW_INLINE float select(bool mask, float yes, float no) { return mask ? yes : no; }
BW_INLINE double select(bool mask, double yes, double no) { return mask ? yes : no; }
BW_INLINE bool any(bool mask) { return mask; }
using std::sqrt;

template <class T> struct Vec3 {
    T x, y, z;

    BW_INLINE friend Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
    BW_INLINE friend Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
    BW_INLINE friend Vec3 operator*(const Vec3& a, const T& s) { return {a.x * s, a.y * s, a.z * s}; }
    BW_INLINE Vec3& operator+=(const Vec3& b) { return *this = *this + b; }
    BW_INLINE Vec3& operator-=(const Vec3& b) { return *this = *this - b; }
    friend bool operator==(const Vec3&, const Vec3&) = default;

    BW_INLINE static Vec3 zero() { return {T(0), T(0), T(0)}; }
};

/// A 3 x 3 matrix, as its columns.
template <class T> struct Mat3 {
    Vec3<T> x, y, z;

    BW_INLINE friend Vec3<T> operator*(const Mat3& m, const Vec3<T>& v) { return m.x * v.x + m.y * v.y + m.z * v.z; }
    BW_INLINE friend Mat3 operator*(const Mat3& a, const Mat3& b) { return {a * b.x, a * b.y, a * b.z}; }
    BW_INLINE friend Mat3 operator*(const Mat3& m, const T& s) { return {m.x * s, m.y * s, m.z * s}; }
    BW_INLINE friend Mat3 operator+(const Mat3& a, const Mat3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
    BW_INLINE friend Mat3 operator-(const Mat3& a, const Mat3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }

    BW_INLINE static Mat3 diagonal(const T& d) { return {{d, T(0), T(0)}, {T(0), d, T(0)}, {T(0), T(0), d}}; }
};

/// A 3 x 4 matrix: `linear * point + translation`.
template <class T> struct Affine {
    Mat3<T> linear;
    Vec3<T> translation;

    BW_INLINE friend Vec3<T> operator*(const Affine& a, const Vec3<T>& p) {
        return a.translation + a.linear.x * p.x + a.linear.y * p.y + a.linear.z * p.z;
    }
    BW_INLINE friend Affine operator*(const Affine& a, const Affine& b) {
        return {a.linear * b.linear, a * b.translation};
    }
    BW_INLINE friend Affine operator*(const Affine& a, const T& s) { return {a.linear * s, a.translation * s}; }
    BW_INLINE friend Affine operator+(const Affine& a, const Affine& b) {
        return {a.linear + b.linear, a.translation + b.translation};
    }

    BW_INLINE static Affine zero() { return {Mat3<T>::diagonal(T(0)), Vec3<T>::zero()}; }
    BW_INLINE static Affine identity() { return {Mat3<T>::diagonal(T(1)), Vec3<T>::zero()}; }
};

using Vec3f = Vec3<float>;
using Vec3d = Vec3<double>;

/// Changes the number type. A float becomes a batch with that value in every lane.
template <class To, class T> BW_INLINE Vec3<To> as(const Vec3<T>& v) { return {To(v.x), To(v.y), To(v.z)}; }
template <class To, class T> BW_INLINE Mat3<To> as(const Mat3<T>& m) { return {as<To>(m.x), as<To>(m.y), as<To>(m.z)}; }
template <class To, class T> BW_INLINE Affine<To> as(const Affine<T>& a) {
    return {as<To>(a.linear), as<To>(a.translation)};
}

template <class T> BW_INLINE T larger(const T& a, const T& b) { return select(a > b, a, b); }
template <class T> BW_INLINE T smaller(const T& a, const T& b) { return select(a < b, a, b); }
template <class T> BW_INLINE Vec3<T> larger(const Vec3<T>& a, const Vec3<T>& b) {
    return {larger(a.x, b.x), larger(a.y, b.y), larger(a.z, b.z)};
}
template <class T> BW_INLINE Vec3<T> smaller(const Vec3<T>& a, const Vec3<T>& b) {
    return {smaller(a.x, b.x), smaller(a.y, b.y), smaller(a.z, b.z)};
}

/// `a / b`, or zero where `b` is not positive.
template <class T> BW_INLINE T ratio(const T& a, const T& b) {
    const auto positive = b > T(1e-36F);
    return select(positive, a / select(positive, b, T(1)), T(0));
}

template <class T> BW_INLINE T dot(const Vec3<T>& a, const Vec3<T>& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
template <class T> BW_INLINE T dot(const Mat3<T>& a, const Mat3<T>& b) {
    return dot(a.x, b.x) + dot(a.y, b.y) + dot(a.z, b.z);
}
template <class T> BW_INLINE T dot(const Affine<T>& a, const Affine<T>& b) {
    return dot(a.linear, b.linear) + dot(a.translation, b.translation);
}
template <class T> BW_INLINE Vec3<T> cross(const Vec3<T>& a, const Vec3<T>& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
template <class T> BW_INLINE T squared(const Vec3<T>& v) { return dot(v, v); }
template <class T> BW_INLINE T length(const Vec3<T>& v) { return sqrt(squared(v)); }

/// The unit vector along `v`, or zero.
template <class T> BW_INLINE Vec3<T> normalized(const Vec3<T>& v) { return v * ratio(T(1), length(v)); }

/// The same for a vector of any size, such as the normal of a tiny triangle, whose square is lost in a float.
BW_INLINE Vec3f direction_of(const Vec3f& v) { return as<float>(normalized(as<double>(v) * 1e18)); }

/// `a * transpose(b)`.
template <class T> BW_INLINE Mat3<T> outer(const Vec3<T>& a, const Vec3<T>& b) { return {a * b.x, a * b.y, a * b.z}; }
template <class T> BW_INLINE T trace(const Mat3<T>& m) { return m.x.x + m.y.y + m.z.z; }
template <class T> BW_INLINE T determinant(const Mat3<T>& m) { return dot(m.x, cross(m.y, m.z)); }
template <class T> BW_INLINE Mat3<T> transposed(const Mat3<T>& m) {
    return {{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}
template <class T> BW_INLINE Mat3<T> inverse(const Mat3<T>& m) {
    return transposed(Mat3<T>{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)}) * (T(1) / determinant(m));
}
template <class T> BW_INLINE Affine<T> inverse(const Affine<T>& a) {
    const Mat3<T> linear = inverse(a.linear);
    return {linear, linear * a.translation * T(-1)};
}

} // namespace bw

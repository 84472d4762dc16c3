// The C API for C++: handles that free themselves, and calls that throw when they fail.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "bonewright/bonewright.h"
#include "io/error.hpp"

namespace bw::io {

template <auto destroy> struct Destroy {
    template <class Handle> void operator()(Handle* handle) const { destroy(handle); }
};
using ProblemHandle = std::unique_ptr<bw_problem, Destroy<bw_problem_destroy>>;
using ModelHandle = std::unique_ptr<bw_model, Destroy<bw_model_destroy>>;
using DriversHandle = std::unique_ptr<bw_drivers, Destroy<bw_drivers_destroy>>;
using OptionsHandle = std::unique_ptr<bw_options, Destroy<bw_options_destroy>>;
using ReportHandle = std::unique_ptr<bw_report, Destroy<bw_report_destroy>>;

/// Calls a function of the C API, adding its last argument.
template <class Function, class... Arguments> void call(Function function, Arguments... arguments) {
    bw_error error;
    switch (function(arguments..., &error)) {
    case BW_OK: return;
    case BW_BAD_INPUT: throw BadInput(error);
    case BW_OVER_MEMORY_LIMIT: throw OverMemoryLimit(error);
    case BW_CANCELLED: throw Cancelled();
    default: throw Error(error);
    }
}

/// An empty struct of the kind that begins with its size.
template <class Struct> Struct sized() {
    Struct value{};
    value.struct_size = sizeof value;
    return value;
}

/// Calls a function that fills such a struct, and returns it.
template <class Struct, class Function, class... Arguments> Struct get(Function function, Arguments... arguments) {
    auto value = sized<Struct>();
    call(function, arguments..., &value);
    return value;
}

/// Calls a function that makes a handle, and returns it.
template <class Handle, class Function, class... Arguments> Handle make(Function function, Arguments... arguments) {
    typename Handle::pointer made = nullptr;
    call(function, arguments..., &made);
    return Handle(made);
}

/// A list of names as the C API takes it. The names must outlive it.
inline std::vector<const char*> c_strings(std::span<const std::string> names) {
    std::vector<const char*> pointers(names.size());
    for (size_t i = 0; i < names.size(); ++i) pointers[i] = names[i].c_str();
    return pointers;
}

inline std::vector<std::string> clip_names(const bw_model* model) {
    std::vector<std::string> names(get<bw_model_counts>(bw_model_get_counts, model).clips);
    for (size_t clip = 0; clip < names.size(); ++clip) names[clip] = get<bw_clip>(bw_model_get_clip, model, clip).name;
    return names;
}

inline std::vector<bw_channel> channels_of(const bw_model* model, size_t clip) {
    std::vector<bw_channel> channels(get<bw_clip>(bw_model_get_clip, model, clip).channel_count);
    for (size_t i = 0; i < channels.size(); ++i) channels[i] = get<bw_channel>(bw_model_get_channel, model, clip, i);
    return channels;
}

inline bool same_channel(const bw_channel& a, const bw_channel& b) {
    return a.target == b.target && a.property == b.property && a.interpolation == b.interpolation &&
           std::ranges::equal(std::span(a.times, a.key_count), std::span(b.times, b.key_count)) &&
           std::ranges::equal(std::span(a.values, a.value_count), std::span(b.values, b.value_count));
}

} // namespace bw::io

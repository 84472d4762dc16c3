// The JSON of a glTF file that is edited. Its members keep their order.
#pragma once

#include <cmath>

#include <nlohmann/json.hpp>

#include "io/error.hpp"

namespace bw::io {

/// The library would cast any number to an index, even 0.5 or 1e38.
template <class Value, class = void> struct CheckedSerializer : nlohmann::adl_serializer<Value> {};

template <class Value>
struct CheckedSerializer<Value, std::enable_if_t<std::is_integral_v<Value>>> : nlohmann::adl_serializer<Value> {
    template <class Tree> static void from_json(const Tree& tree, Value& value) {
        if (const auto* number = tree.template get_ptr<const double*>())
            require(*number >= 0 && *number <= INT32_MAX && *number == std::floor(*number), "it has ", *number,
                    " where glTF needs an index or a count");
        nlohmann::adl_serializer<Value>::from_json(tree, value);
    }
};

using Json = nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool, int64_t, uint64_t, double,
                                  std::allocator, CheckedSerializer>;

} // namespace bw::io

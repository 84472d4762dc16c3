// Changes a .glb file so that it is still one. A byte that is changed blindly nearly always breaks its JSON or its
// lengths, and the reader then stops before it looks at anything.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

class GlbMutator {
public:
    explicit GlbMutator(unsigned seed) : random_(seed) {}

    /// Nothing if the file is no .glb, and now and then in any case, so that its container gets changed too.
    std::optional<std::string> mutated(std::string_view file) {
        constexpr size_t header = 20, chunk_header = 8;
        if (file.size() < header || !file.starts_with("glTF") || below(10) == 0) return {};
        uint32_t length = 0;
        std::memcpy(&length, &file[12], sizeof length);
        if (length + header + chunk_header >= file.size()) return {};
        std::string json(file.substr(header, length)), buffer(file.substr(header + length + chunk_header));

        if (below(4) == 0) LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(buffer.data()), buffer.size(), buffer.size());
        else change_token(json);
        json.erase(json.find_last_not_of(' ') + 1);
        json.resize((json.size() + 3) / 4 * 4, ' ');
        return "glTF" + word(2) + word(header + json.size() + chunk_header + buffer.size()) + word(json.size()) +
               "JSON" + json + word(buffer.size()) + std::string("BIN\0", 4) + buffer;
    }

private:
    size_t below(size_t count) { return random_() % count; }

    template <class Items> std::string pick(const Items& items) { return std::string(items[below(std::size(items))]); }

    static std::string word(size_t number) {
        return {char(number), char(number >> 8), char(number >> 16), char(number >> 24)};
    }

    /// The strings and the numbers.
    static std::vector<std::string_view> tokens_of(std::string_view json) {
        constexpr std::string_view starts = "\"-0123456789", in_number = "+-.eE0123456789";
        std::vector<std::string_view> tokens;
        for (size_t at = json.find_first_of(starts); at != std::string_view::npos;) {
            const size_t end = json[at] == '"' ? std::min(json.find('"', at + 1), json.size() - 1) + 1
                                               : std::min(json.find_first_not_of(in_number, at), json.size());
            tokens.push_back(json.substr(at, end - at));
            at = json.find_first_of(starts, end);
        }
        return tokens;
    }

    /// A number becomes another value. A string becomes another, which also removes or adds a property.
    void change_token(std::string& json) {
        static constexpr const char* values[] = {
            "-1",   "0.5",    "255",   "65535", "65536", "2147483647", "4294967295", "18446744073709551615",
            "1e38", "-1e300", "1e-40", "5120",  "5121",  "5122",       "5123",       "5125",
            "5126", "null",   "true",  "[]",    "{}",    "\"\""};
        static constexpr const char* words[] = {
            "",           "SCALAR",      "VEC2",        "VEC3",        "VEC4",       "MAT4",      "LINEAR",
            "STEP",       "CUBICSPLINE", "translation", "rotation",    "scale",      "weights",   "matrix",
            "children",   "NORMAL",      "TANGENT",     "TEXCOORD_1",  "COLOR_1",    "JOINTS_1",  "WEIGHTS_1",
            "byteOffset", "byteStride",  "normalized",  "mode",        "indices",    "material",  "uri",
            "VRMC_vrm",   "OCTAHEDRAL",  "QUATERNION",  "EXPONENTIAL", "ATTRIBUTES", "TRIANGLES", "INDICES"};
        const std::vector<std::string_view> tokens = tokens_of(json);
        if (tokens.empty()) return;
        const std::string_view token = tokens[below(tokens.size())];
        std::string other = pick(tokens);
        if (!token.starts_with('"')) {
            if (below(3) > 0) other = below(2) == 0 ? pick(values) : std::to_string(below(17));
        } else if (!other.starts_with('"') || below(2) == 0) {
            other = '"' + pick(words) + '"';
        }
        json.replace(size_t(token.data() - json.data()), token.size(), other);
    }

    std::minstd_rand random_;
};

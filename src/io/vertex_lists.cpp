#include "io/vertex_lists.hpp"

#include "io/files/bytes.hpp"
#include "io/files/tokenizer.hpp"

namespace bw::io {

std::vector<uint32_t> read_vertex_list(const std::filesystem::path& file, size_t vertices) {
    std::string whole = read_whole(file);
    std::ranges::replace(whole, ',', ' ');
    std::vector<int64_t> opened(vertices + 1); // ranges that begin at each vertex, less those that end before it
    for (Tokenizer tokens(whole); tokens.next_line();) {
        for (std::string_view word = tokens.word(); !word.empty(); word = tokens.word()) {
            const size_t dash = word.find('-', 1);
            const int64_t first = tokens.integer(word.substr(0, dash));
            const int64_t last = dash == std::string_view::npos ? first : tokens.integer(word.substr(dash + 1));
            tokens.require(first >= 0 && first <= last && uint64_t(last) < vertices, in_quotes(word),
                           " is not among the vertices, which are 0 to ", vertices - 1);
            ++opened[size_t(first)];
            --opened[size_t(last) + 1];
        }
    }

    std::vector<uint32_t> list;
    int64_t open = 0;
    for (uint32_t vertex = 0; vertex < vertices; ++vertex) {
        open += opened[vertex];
        if (open > 0) list.push_back(vertex);
    }
    require(!list.empty(), "it lists no vertex");
    return list;
}

std::vector<float> read_vertex_values(const std::filesystem::path& file) {
    const std::string whole = read_whole(file);
    std::vector<float> values;
    for (Tokenizer tokens(whole); tokens.next_line();)
        for (std::string_view word = tokens.word(); !word.empty(); word = tokens.word())
            values.push_back(float(tokens.number(word)));
    return values;
}

} // namespace bw::io

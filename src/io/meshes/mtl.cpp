#include "io/meshes/mtl.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "io/files/tokenizer.hpp"

namespace bw::io {
namespace {

/// Whether the next word is a number, and not an option or a name such as "2.png".
bool number_follows(Tokenizer ahead) {
    const std::string_view word = ahead.word();
    return !word.empty() && word.find_first_not_of("+-.,eE0123456789") == std::string_view::npos &&
           word.find_first_of("0123456789") != std::string_view::npos;
}

double finite_number(Tokenizer& tokens) {
    const double value = tokens.number(tokens.word());
    tokens.require(std::isfinite(value), "a number is not finite");
    return value;
}

/// One to three. Those that are left out are `missing`, or else the first.
std::array<double, 3> up_to_three(Tokenizer& tokens, std::optional<double> missing = {}) {
    const double first = finite_number(tokens);
    std::array<double, 3> values{first, missing.value_or(first), missing.value_or(first)};
    for (size_t i = 1; i < 3 && number_follows(tokens); ++i) values[i] = finite_number(tokens);
    return values;
}

/// Options come first. The rest of the line is the file's name, which may have spaces.
MtlTexture read_texture(Tokenizer& tokens) {
    const std::set<std::string_view> with_numbers{"-s", "-o", "-t", "-bm", "-mm", "-boost", "-texres"},
        with_word{"-clamp", "-blendu", "-blendv", "-cc", "-imfchan", "-type"};
    MtlTexture texture;
    for (std::string_view option; option = Tokenizer(tokens).word(), option.starts_with('-');) {
        if (!with_numbers.contains(option) && !with_word.contains(option)) break;
        tokens.word();
        if (with_word.contains(option)) {
            if (const bool on = tokens.word() == "on"; option == "-clamp") texture.clamps = on;
            continue;
        }
        const std::array<double, 3> values = up_to_three(tokens, option == "-s" ? 1 : 0);
        if (option == "-s") texture.scale = {values[0], values[1]};
        if (option == "-o") texture.offset = {values[0], values[1]};
        if (option == "-bm") texture.strength = values[0];
    }
    texture.file = tokens.remainder();
    return texture;
}

} // namespace

std::map<std::string, MtlMaterial> parse_mtl(std::string_view bytes) {
    const std::set<std::string> values{"ka", "kd", "ke", "ns", "d", "tr", "illum", "pr", "pm"},
        other_textures{"bump", "norm", "disp", "decal", "refl"};
    std::map<std::string, MtlMaterial> materials;
    MtlMaterial* material = nullptr;
    for (Tokenizer tokens(bytes); tokens.next_line();) {
        std::string statement(tokens.word());
        for (char& letter : statement) letter = std::tolower(letter, std::locale::classic());
        if (statement == "newmtl") {
            const auto [found, is_new] = materials.try_emplace(std::string(tokens.remainder()));
            material = is_new ? &found->second : nullptr;
        } else if (material != nullptr && values.contains(statement)) {
            if (Tokenizer(tokens).word() == "-halo") tokens.word();
            material->values[statement] = up_to_three(tokens);
        } else if (material != nullptr && (statement.starts_with("map_") || other_textures.contains(statement))) {
            if (MtlTexture texture = read_texture(tokens); !texture.file.empty())
                material->textures[statement] = std::move(texture);
        }
    }
    return materials;
}

} // namespace bw::io

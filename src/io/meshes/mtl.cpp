#include "io/meshes/mtl.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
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

/// Reads an option of a texture, if one is next.
bool read_option(Tokenizer& tokens, MtlTexture& texture) {
    const std::set<std::string_view> with_numbers{"-s", "-o", "-t", "-bm", "-mm", "-boost", "-texres"},
        with_word{"-clamp", "-blendu", "-blendv", "-cc", "-imfchan", "-type"};
    const std::string_view option = Tokenizer(tokens).word();
    if (!with_numbers.contains(option) && !with_word.contains(option)) return false;
    tokens.word();
    if (with_word.contains(option)) {
        if (const bool on = tokens.word() == "on"; option == "-clamp") texture.clamps = on;
        return true;
    }
    const std::array<double, 3> values = up_to_three(tokens, option == "-s" ? 1 : 0);
    if (option == "-s") texture.scale = {values[0], values[1]};
    if (option == "-o") texture.offset = {values[0], values[1]};
    if (option == "-bm") texture.strength = values[0];
    return true;
}

/// Options come first, and then the file's name, which may have spaces. Maya puts -bm after it.
MtlTexture read_texture(Tokenizer& tokens) {
    MtlTexture texture;
    while (read_option(tokens, texture)) {
    }
    const std::string_view rest = tokens.remainder();
    const size_t end = std::min(rest.size(), rest.find(" -bm "));
    texture.file = rest.substr(0, end);
    if (Tokenizer after(rest.substr(end)); after.next_line()) read_option(after, texture);
    return texture;
}

void read_statement(const std::string& statement, Tokenizer& tokens, MtlMaterial& material) {
    const std::set<std::string> values{"ka", "kd", "ke", "ns", "d", "tr", "illum", "pr", "pm"},
        other_textures{"bump", "norm", "disp", "decal", "refl"};
    if (values.contains(statement)) {
        if (Tokenizer(tokens).word() == "-halo") tokens.word();
        const std::array<double, 3> numbers = up_to_three(tokens);
        material.values[statement] = numbers;
    } else if (statement.starts_with("map_") || other_textures.contains(statement)) {
        if (MtlTexture texture = read_texture(tokens); !texture.file.empty())
            material.textures[statement] = std::move(texture);
    }
}

} // namespace

std::map<std::string, MtlMaterial> parse_mtl(std::string_view bytes) {
    std::map<std::string, MtlMaterial> materials;
    MtlMaterial* material = nullptr;
    for (Tokenizer tokens(bytes); tokens.next_line();) {
        std::string statement(tokens.word());
        for (char& letter : statement) letter = std::tolower(letter, std::locale::classic());
        if (statement == "newmtl") {
            const auto [found, is_new] = materials.try_emplace(std::string(tokens.remainder()));
            material = is_new ? &found->second : nullptr;
        } else if (material != nullptr) {
            try {
                read_statement(statement, tokens, *material);
            } catch (const BadInput& error) {
                material->unread.emplace_back(error.what());
            }
        }
    }
    return materials;
}

} // namespace bw::io

#include "cuda/host/module.hpp"

#include <string_view>

#include "core/shared_library.hpp"

namespace bw::cuda {
namespace {

namespace fs = std::filesystem;

const bw_cuda_table* load_table(const fs::path& file) {
    std::error_code ignored;
    if (!fs::exists(file, ignored))
        throw Unavailable(text("the CUDA module is not installed: there is no ", to_utf8(file)));
    try {
        bw_cuda_entry entry = nullptr;
        SharedLibrary(fs::absolute(file)).find("bw_cuda_get_table", entry);
        const bw_cuda_table* table = entry();
        if (table->version != BW_CUDA_TABLE_VERSION || std::string_view(table->release) != BW_VERSION)
            throw Unavailable(text(to_utf8(file), " is of release ", table->release, " (interface ", table->version,
                                   "), and the library of ", BW_VERSION, " (interface ", BW_CUDA_TABLE_VERSION, ")"));
        return table;
    } catch (const Unavailable& error) {
        throw Unavailable(text("the CUDA module cannot be loaded: ", error.what()));
    }
}

} // namespace

Module::Module(const std::string& file)
    : table_(load_table(file.empty() ? SharedLibrary::own_folder() / BW_CUDA_MODULE
                                     : fs::path(std::u8string(file.begin(), file.end())))) {}

int Module::count_cards() const {
    int32_t count = 0;
    call(table_->count_cards, &count);
    return count;
}

bw_cuda_card Module::describe(int card) const {
    bw_cuda_card facts{};
    call(table_->describe, card, &facts);
    return facts;
}

} // namespace bw::cuda

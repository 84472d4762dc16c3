#include "boundary.hpp"
#include "evaluate/html.hpp"

using namespace bw;
using namespace bw::capi;

void bw_default_page_options(bw_page_options* options, size_t size) {
    if (options != nullptr && size >= sizeof(size_t)) fill_struct(options, size, {});
}

bw_status bw_report_write_html(const bw_report* report, const bw_page_options* options, bw_write_callback write,
                               void* user, bw_error* error) {
    return guarded(error, [&] {
        const bw_report& held = needed(report, "report");
        const bw_page_options page = options == nullptr ? bw_page_options{} : read_struct(options, "the page options");
        require(write != nullptr, "null_argument", "{argument} is NULL", "write");
        require(page.up == BW_UP_Y || page.up == BW_UP_Z, "bad_argument",
                "up is {value}; it must be BW_UP_Y or BW_UP_Z", page.up);
        write_html(held.report,
                   {name_from(page.title), page.up == BW_UP_Z, page.json != nullptr ? page.json : held.json.c_str()},
                   [&](std::string_view piece) {
                       if (write(user, piece.data(), piece.size()) == 0)
                           throw Error(message("callback_failed", "the callback could not write the page"));
                   });
    });
}

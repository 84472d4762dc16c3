#include "io/capi/boundary.hpp"

#include <cmath>
#include <cstdio>

namespace bw::io {

bw_status current_status(bw_file_error* error) noexcept {
    const auto say = [&](bw_status status, const char* message, const bw_error* cause = nullptr) {
        if (error != nullptr) std::snprintf(error->message, sizeof error->message, "%s", message);
        if (error != nullptr && cause != nullptr) error->cause = *cause;
        return status;
    };
    try {
        throw;
    } catch (const BadInput& thrown) {
        return say(BW_BAD_INPUT, thrown.what(), thrown.library_error.get());
    } catch (const Cancelled& thrown) {
        return say(BW_CANCELLED, thrown.what());
    } catch (const Error& thrown) {
        return say(BW_FAILED, thrown.what(), thrown.library_error.get());
    } catch (const std::bad_alloc&) {
        return say(BW_OUT_OF_MEMORY, "the system is out of memory");
    } catch (const std::exception& thrown) {
        return say(BW_FAILED, thrown.what());
    } catch (...) {
        return say(BW_FAILED, "a callback threw an exception");
    }
}

std::vector<std::string> strings_from(const char* const* given, size_t count, const char* name) {
    std::vector<std::string> strings(count);
    for (size_t i = 0; i < count; ++i) strings[i] = string_from((&needed(given, name))[i]);
    return strings;
}

std::optional<double> positive_or_none(double value, const char* name) {
    require(value >= 0 && std::isfinite(value), name, " is ", value, "; it must be a finite number above zero");
    return value == 0 ? std::nullopt : std::optional(value);
}

SourceOptions reading_from(const bw_file_options* given) {
    const bw_file_options files = read_struct(given, "the file options");
    SourceOptions reading;
    reading.blender = string_from(files.blender);
    reading.python = string_from(files.python);
    reading.outside_files = files.outside_files != 0;
    if (files.note != nullptr)
        reading.note = [files](const std::string& note) { files.note(files.user, note.c_str()); };
    if (files.poll != nullptr)
        reading.poll = [files] {
            if (files.poll(files.user) == 0) throw Cancelled();
        };
    return reading;
}

} // namespace bw::io

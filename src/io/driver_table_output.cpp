#include "io/driver_table_output.hpp"

#include "io/driver_table.hpp"
#include "io/files/bytes.hpp"

namespace bw::io {
namespace {

bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
    std::error_code missing;
    return std::filesystem::equivalent(a, b, missing);
}

/// Null if the file is no driver table.
DriversHandle table_if_readable(const std::filesystem::path& file) {
    try {
        return read_driver_table(file);
    } catch (const BadInput&) {
        return nullptr;
    }
}

/// Whether a file in the table's way is renamed. Otherwise it is like any output that exists: replaced, or an error.
bool must_move_old_file(const std::filesystem::path& file, TableRole role, bool replace) {
    const DriversHandle old = table_if_readable(file);
    if (role == TableRole::side_output) return !replace || !old;
    if (replace || !old) return false;
    const auto info = get<bw_drivers_info>(bw_drivers_get_info, old.get());
    return info.keys == 0 && info.garments + info.helpers > 0; // then it was a side output
}

/// HERO.drivers.old1.json, or the next number that is free.
std::filesystem::path free_backup_name(const std::filesystem::path& table) {
    for (size_t number = 1;; ++number) {
        std::filesystem::path name = std::filesystem::path(table).replace_extension(text(".old", number, ".json"));
        if (!std::filesystem::exists(name)) return name;
    }
}

} // namespace

DriverTableOutput::DriverTableOutput(const std::filesystem::path& character_file, const Character& character,
                                     TableRole role, bool replace)
    : path_(driver_table_beside(character_file)) {
    if (is_same_file(path_, character.driver_table)) {
        // Two characters have one stem, so one of their tables gets its character's full name.
        input_table_ = path_;
        if (role == TableRole::side_output) path_ = driver_table_by_full_name(character_file);
        if (path_ == input_table_) {
            const std::filesystem::path full_name = driver_table_by_full_name(character.file);
            move_old_to_ = std::filesystem::exists(full_name) ? free_backup_name(path_) : full_name;
        }
    } else if (std::filesystem::is_regular_file(path_) && must_move_old_file(path_, role, replace)) {
        move_old_to_ = free_backup_name(path_);
    }
    file_.emplace(path_, replace || !move_old_to_.empty());
}

void DriverTableOutput::write(const std::string& table) {
    if (!input_table_.empty() && read_whole(input_table_) == table) {
        path_ = input_table_;
        file_.reset();
        return;
    }
    if (!move_old_to_.empty() && read_whole(path_) == table) move_old_to_.clear();
    file_.value().write([&](std::ostream& out) { out << table; });
}

void DriverTableOutput::commit(const SourceOptions& options) {
    if (!file_) return;
    if (!move_old_to_.empty()) {
        std::filesystem::rename(path_, move_old_to_);
        options.note(text("There was another ", path_.string(), ", which is now ", move_old_to_.string(), '.'));
    }
    file_->commit();
    if (!input_table_.empty() && path_ != input_table_)
        options.note(
            text(input_table_.string(), " is the input's driver table, so the result's is ", path_.string(), '.'));
}

} // namespace bw::io

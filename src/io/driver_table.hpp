// The driver table that lies beside a character's file: finding it and reading it.
#pragma once

#include "io/character.hpp"

namespace bw::io {

/// HERO.glb.drivers.json, for a character that shares its stem with another.
std::filesystem::path driver_table_by_full_name(const std::filesystem::path& character_file);

/// That file if it exists, and otherwise HERO.drivers.json.
std::filesystem::path driver_table_beside(const std::filesystem::path& character_file);

DriversHandle read_driver_table(const std::filesystem::path& file);

/// Gives the character's model the drivers in that table, which must be its own. Errors name the file.
void load_drivers(Character& character, const std::filesystem::path& table_file);

/// The same for the table that the user named, or else for any that lies beside the character's file. That one may be
/// left from another run, so if it does not fit, it is ignored with a note.
void load_any_drivers(Character& character, const std::string& named_table, const SourceOptions& options);

} // namespace bw::io

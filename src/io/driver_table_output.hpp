// Saving a driver table beside its character, without losing a table that is there. docs/driver-table.md has the rules.
#pragma once

#include "io/character.hpp"
#include "io/files/output_file.hpp"

namespace bw::io {

enum class TableRole {
    /// The command's purpose, as with `correct`. It gets the usual name, and needs `replace` as any output does.
    main_output,
    /// It only comes with the character. It must not stop a script that knows nothing of it, so a file in its way is
    /// renamed.
    side_output
};

class DriverTableOutput {
public:
    /// The table that `character` was read with is never replaced.
    DriverTableOutput(const std::filesystem::path& character_file, const Character& character, TableRole role,
                      bool replace);

    /// After `write`, where the table is.
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    void write(const std::string& table);
    void commit(const SourceOptions& options);

private:
    std::filesystem::path path_;
    std::filesystem::path input_table_; ///< only if it has the name that this table would usually get
    std::filesystem::path move_old_to_; ///< the new name for the file at `path_`; empty to replace that file
    std::optional<OutputFile> file_;    ///< none if the same table is there already
};

} // namespace bw::io

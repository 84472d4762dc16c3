// The standard streams, which may be closed, full, or a pipe that nobody reads.
#pragma once

#include <string_view>

namespace bw::cli {

/// Call it before any file is opened. A closed stream gets the null device, since the next file to be opened would
/// otherwise take its descriptor, and with it all that is printed. A pipe with no reader no longer ends the program.
void guard_standard_streams();

/// Writes to stdout and flushes. A failure is only recorded, so that it does not keep the notes from being printed.
void print_output(std::string_view text);

/// Throws if stdout has lost text that was wanted, as on a full disk. A stream that was closed wanted none.
void require_output_written();

} // namespace bw::cli

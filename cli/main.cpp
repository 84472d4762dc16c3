#include <iostream>

#include "commands.hpp"
#include "devices.hpp"
#include "flag_names.hpp"
#include "report.hpp"
#include "streams.hpp"
#include "terminal.hpp"

namespace bw::cli {
namespace {

/// Small enough to send the page by mail.
constexpr double default_preview_bytes = 8 << 20;

/// A small part of the default limit on memory. Under a limit of the user's, all frames must be free to be streamed.
constexpr uint64_t default_hold_bytes = 256 << 20;

enum class Status { success = 0, failure = 1, bad_input = 2, above_limit = 3 };

io::ReportHandle run_job(const Arguments& arguments, Outputs& outputs) {
    switch (arguments.command) {
    case Command::bake: return bake(arguments, outputs);
    case Command::budget: return budget(arguments, outputs);
    case Command::correct: return correct(arguments, outputs);
    case Command::list_joints: return list_joints(arguments);
    default: return measure(arguments);
    }
}

Status run(Arguments& arguments) {
    arguments.reading.note = print_note;
    arguments.reading.poll = stop_if_interrupted;
    if (!arguments.options.was_set("max_memory")) arguments.reading.hold_bytes = default_hold_bytes;
    if (arguments.command == Command::devices) {
        print_devices(*arguments.options.structs().run);
        return Status::success;
    }

    Outputs outputs(arguments);
    if (arguments.command == Command::drive) {
        const std::string summary = drive(arguments, outputs);
        stop_if_interrupted();
        outputs.commit();
        print_output(summary);
        return Status::success;
    }

    if (outputs.page && !arguments.options.was_set("preview_bytes"))
        arguments.options.set_number("preview_bytes", default_preview_bytes);
    const io::ReportHandle report = run_job(arguments, outputs);
    outputs.write_report(report.get(), arguments);
    stop_if_interrupted();
    outputs.commit();
    print_summary(report.get(), arguments, outputs.character ? outputs.character->driver_table() : "");
    return is_above_limit(report.get()) ? Status::above_limit : Status::success;
}

int fail(Status status, const std::string& message) {
    std::cerr << "bonewright: " << message << "\n";
    return int(status);
}

} // namespace
} // namespace bw::cli

int main(int count, char** words) {
    using namespace bw::cli;
    try {
        guard_standard_streams();
        catch_interrupts();
        std::optional<Arguments> arguments = parse_arguments(count, words);
        const Status status = arguments ? run(*arguments) : Status::success;
        if (status == Status::success) require_output_written();
        return int(status);
    } catch (const bw::io::BadInput& error) {
        return fail(Status::bad_input, with_flags(error));
    } catch (const bw::io::OverMemoryLimit& error) {
        return fail(Status::bad_input, with_flags(error));
    } catch (const bw::io::Cancelled&) {
        return fail(Status::failure, "stopped; nothing was written");
    } catch (const bw::io::Error& error) {
        return fail(Status::failure, with_flags(error));
    } catch (const std::bad_alloc&) {
        return fail(Status::failure, "the system is out of memory");
    } catch (const std::exception& error) {
        return fail(Status::failure, error.what());
    }
}

#include <iostream>

#include "commands.hpp"
#include "devices.hpp"
#include "summary.hpp"
#include "terminal.hpp"

namespace bw::cli {
namespace {

/// The page then still goes by mail.
constexpr uint64_t usual_preview_bytes = 8 << 20;

io::ReportHandle report_of(Arguments& arguments, Outputs& outputs) {
    switch (arguments.command) {
    case Command::bake: return bake(arguments, outputs);
    case Command::budget: return budget(arguments, outputs);
    case Command::correct: return correct(arguments, outputs);
    case Command::joints: return find_joints(arguments);
    default: return measure(arguments);
    }
}

void run(Arguments& arguments) {
    arguments.keys.prefix = arguments.prefix.c_str();
    arguments.run.simd = arguments.simd.c_str();
    arguments.run.cuda_module = arguments.cuda_module.c_str();
    arguments.reading.note = print_note;
    arguments.reading.poll = stop_if_interrupted;
    if (arguments.command == Command::devices) return print_devices(std::cout, arguments.run);

    Outputs outputs(arguments);
    if (arguments.command == Command::drive) {
        const std::string summary = drive(arguments, outputs);
        stop_if_interrupted();
        outputs.commit();
        std::cout << summary;
        return;
    }

    if (outputs.page) arguments.run.preview_bytes = arguments.preview_bytes.value_or(usual_preview_bytes);
    const io::ReportHandle report = report_of(arguments, outputs);
    outputs.write_report(report.get(), arguments);
    stop_if_interrupted();
    outputs.commit();
    print_summary(std::cout, std::cerr, report.get(), arguments);
}

int fail(int status, const std::string& message) {
    std::cerr << "bonewright: " << message << "\n";
    return status;
}

} // namespace
} // namespace bw::cli

int main(int count, char** words) {
    using namespace bw::cli;
    try {
        catch_interrupts();
        if (std::optional<Arguments> arguments = parse_arguments(count, words)) run(*arguments);
        return 0;
    } catch (const bw::io::BadInput& error) {
        return fail(2, error.what());
    } catch (const bw::io::OverMemoryLimit& error) {
        return fail(2, bw::text(error.what(), " (the limit is --max-memory)"));
    } catch (const bw::io::Cancelled&) {
        return fail(1, "stopped; nothing was written");
    } catch (const std::bad_alloc&) {
        return fail(1, "the system is out of memory");
    } catch (const std::exception& error) {
        return fail(1, error.what());
    }
}

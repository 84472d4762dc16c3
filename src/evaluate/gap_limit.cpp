#include "evaluate/gap_limit.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace bw {
namespace {

/// With no exponent, and with enough digits to tell it from `other`.
MessageValue distinct_from(double mm, double other) {
    constexpr int fewest_digits = 3, most_digits = 17;
    const int whole_digits = mm > 0 && std::isfinite(mm) ? int(std::floor(std::log10(mm))) + 1 : 1;
    const auto written = [&](double value, int digits) {
        return text(std::fixed, std::setprecision(std::max(0, digits - whole_digits)), value);
    };
    int digits = fewest_digits;
    while (digits < most_digits && written(mm, digits) == written(other, digits)) ++digits;
    return {mm, written(mm, digits) + " mm"};
}

} // namespace

void check_gap_limit(Report& report, double limit_mm) {
    double worst_mm = report.gaps.worst_mm;
    Message where;
    if (report.bake)
        for (const TargetMeshReport& target : report.bake->targets)
            if (target.gaps.worst_mm > worst_mm) {
                worst_mm = target.gaps.worst_mm;
                where = phrase(" of the target \"{target}\"", target.name);
            }
    if (worst_mm <= limit_mm) return;
    report.notes.push_back(message(
        "worst_gap_above_limit",
        "The worst gap{} is {worst_mm}, which is above [the limit](fail_above_mm) of {limit_mm}.", where,
        distinct_from(worst_mm, limit_mm), MessageValue(limit_mm, text(std::setprecision(7), limit_mm, " mm"))));
}

} // namespace bw

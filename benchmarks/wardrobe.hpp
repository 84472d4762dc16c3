// The command that dresses the mannequin in one of the wardrobe's garments.
#pragma once

#include <array>

#include "program.hpp"

namespace bench {

inline constexpr std::array fitted_clips{"Walk_Loop",    "Sprint_Loop",  "Crouch_Fwd_Loop", "Dance_Loop",
                                         "Jump_Start",   "Sword_Attack", "Punch_Cross",     "Sitting_Enter",
                                         "PickUp_Table", "Push_Loop",    "Idle_Torch_Loop"};

/// With 32 bones, on the first `clips` of the fitted clips. `file_of(cache)` names the file that is given for a cache.
template <class FileOf>
Words garment_command(const std::filesystem::path& data, const std::string& garment, size_t clips,
                      const FileOf& file_of) {
    Words command{"bake"};
    std::string names;
    for (const std::string clip : std::span(fitted_clips).first(clips)) {
        command.push_back(file_of(data / "wardrobe" / garment / (clip + ".npz")));
        names += (names.empty() ? "" : ",") + clip;
    }
    return command + Words{"--rig", data / "characters/mannequin.glb", "--clips", names, "--bones", "32"};
}

} // namespace bench

#include "skeleton/drive.hpp"

#include "model/bone_channels.hpp"
#include "model/bone_drivers.hpp"
#include "model/detail_keys.hpp"
#include "skeleton/driven_amounts.hpp"
#include "skeleton/driven_garment.hpp"
#include "skeleton/driven_helpers.hpp"

namespace bw {
namespace {

constexpr const char* animations_owner = "the animations' skeleton";

/// Two matrices' axes, relative to their length, may differ by this after a trip through another program.
constexpr double same_axes = 0.02;

/// The place in `to` of a channel's target in `from`.
std::optional<uint32_t> counterpart(const Channel& channel, const Model& from, const Model& to) {
    if (channel.property != Property::amounts) return find_node(to, from.nodes[channel.target].name, channel.target);
    const Mesh& mesh = from.meshes[channel.target];
    for (size_t step = 0; step < to.meshes.size(); ++step) {
        const auto place = uint32_t((channel.target + step) % to.meshes.size());
        if (to.meshes[place].name == mesh.name && to.meshes[place].shapes.size() >= mesh.shapes.size()) return place;
    }
    return std::nullopt;
}

Clip imported_clip(const Clip& clip, const Model& animations, const Model& character) {
    Clip imported{clip.name, {}};
    for (Channel channel : clip.channels) {
        const std::optional<uint32_t> target = counterpart(channel, animations, character);
        if (!target) continue;
        channel.target = *target;
        if (channel.property == Property::amounts) extend_amounts(channel, character.meshes[*target]);
        imported.channels.push_back(std::move(channel));
    }
    return imported;
}

/// The animations must have each bone that the table reads, unless it moves that bone too. What a driver's topmost
/// input hangs from may have another name, as an armature's object often has.
void require_same_skeleton(const Model& animations, const Model& character, std::span<const BoneDriver> drivers) {
    const std::vector<uint8_t> driven = driven_nodes(drivers, character);
    for (const DriverJoint& joint : character.drivers.value().joints)
        if (driven[joint.node] == 0)
            (void)node_in(animations, {joint.bone, joint.parent, joint.node}, animations_owner);
    for (const BoneDriver& driver : drivers) {
        const std::vector<uint8_t> inputs = flags_for(driver.inputs, character.nodes.size());
        for (const uint32_t node : driver.inputs) {
            const DriverBone bone = driver_bone(character, node);
            const bool topmost = !nearest_ancestor(character, node, inputs);
            if (driven[node] != 0 || (topmost && find_node(animations, bone.bone, node))) continue;
            (void)node_in(animations, bone, animations_owner);
        }
    }
}

/// Whether a model has the driver's own bones, and not those of another bake with the same names.
bool has_outputs(const Model& model, const BoneDriver& driver) {
    return std::ranges::all_of(driver.output_bones(), [&](const DriverBone& bone) {
        const std::optional<uint32_t> node = find_node(model, bone.bone, bone.node);
        return node && rests_alike(model, *node, bone);
    });
}

/// Exporters key bones that nothing moves, so a clip may have their channels and still lack their motion.
bool leaves_rest(const Model& model, const Clip& clip, std::span<const uint32_t> nodes) {
    constexpr double rounding = 1e-4;
    std::vector<double> value;
    for (const Channel& channel : clip.channels) {
        if (!moves_one_of(channel, nodes)) continue;
        const Trs& rest = model.nodes[channel.target].rest;
        const Affine<double> at_rest = to_matrix(rest);
        for (const float time : channel.times) {
            Trs pose = rest;
            sample(channel, time, value);
            set_property(pose, channel.property, value);
            const Affine<double> change = to_matrix(pose) + at_rest * -1.0;
            if (dot(change, change) > rounding * rounding * dot(at_rest, at_rest)) return true;
        }
    }
    return false;
}

/// Whether two clips are as long, and move a driver's inputs alike. Those that another driver moves do not count.
bool same_input_motion(const Model& model, const Clip& a, const Clip& b, std::span<const uint32_t> inputs,
                       std::span<const uint8_t> driven, double fps) {
    if (std::abs(a.duration() - b.duration()) * fps > 1) return false;
    const ModelPose rest = pose_at(model, nullptr, 0);
    double reach = 0;
    for (const Affine<double>& matrix : rest.world)
        reach = std::max(reach, length(matrix.translation - rest.world[inputs[0]].translation));
    for (size_t frame = 0, frames = frame_count(a, fps); frame < frames; ++frame) {
        const ModelPose ours = pose_at(model, &a, double(frame) / fps),
                        theirs = pose_at(model, &b, double(frame) / fps);
        for (const uint32_t node : inputs) {
            const auto [axes, offset] = ours.world[node] + theirs.world[node] * -1.0;
            const Mat3<double>& size = ours.world[node].linear;
            if (driven[node] == 0 &&
                (dot(axes, axes) > same_axes * same_axes * dot(size, size) || length(offset) > same_axes / 2 * reach))
                return false;
        }
    }
    return true;
}

/// Gives a clip the garment's keyframes from the character's clip of that name, if that is the same motion.
bool copy_solved_keyframes(Clip& clip, const Model& character, const BoneDriver& driver,
                           std::span<const uint8_t> driven, double fps) {
    const auto solved = std::ranges::find(character.clips, clip.name, &Clip::name);
    if (solved == character.clips.end() || !leaves_rest(character, *solved, driver.outputs) ||
        !same_input_motion(character, clip, *solved, driver.inputs, driven, fps))
        return false;
    remove_channels_of(clip, driver.outputs);
    std::ranges::move(channels_of(*solved, driver.outputs).channels, std::back_inserter(clip.channels));
    return true;
}

/// The clips that have no solved keyframes for a driver's bones, and can get none.
std::vector<uint32_t> clips_to_key(Model& driven, const BoneDriver& driver, std::span<const uint8_t> driven_flags,
                                   const Model& character, const Model& animations, double fps) {
    const bool may_have_own = has_outputs(animations, driver);
    std::vector<uint32_t> clips = first_indices(driven.clips.size());
    std::erase_if(clips, [&](uint32_t index) {
        Clip& clip = driven.clips[index];
        if (driver.garment && std::ranges::count(driver.garment->simulated, clip.name) == 0) return false;
        return (may_have_own && leaves_rest(driven, clip, driver.outputs)) ||
               (driver.garment && copy_solved_keyframes(clip, character, driver, driven_flags, fps));
    });
    return clips;
}

/// A clip that keeps a garment's solved keyframes needs the amounts that were solved with them. Clips often come in a
/// file without the mesh, and so without those.
void keep_solved_amounts(Model& driven, const GarmentDriver& garment, std::span<const uint32_t> to_key,
                         const Model& character) {
    const std::vector<KeyedMesh> meshes = meshes_with_keys(driven, garment.detail_keys);
    require(
        garment.detail_keys.empty() || !meshes.empty(), "driven_shape_missing",
        "the character has no shape \"{shape}\", which the driver table sets: the table is of another character, or "
        "of another fit",
        garment.detail_keys.empty() ? "" : garment.detail_keys.front());
    for (uint32_t index = 0; index < driven.clips.size(); ++index) {
        if (std::ranges::count(to_key, index) > 0) continue;
        Clip& clip = driven.clips[index];
        const auto solved = std::ranges::find(character.clips, clip.name, &Clip::name);
        const auto sets_keys = [&](const Channel& channel) { return has_amounts_of(channel, meshes); };
        if (solved != character.clips.end() && std::ranges::none_of(clip.channels, sets_keys))
            std::ranges::copy_if(solved->channels, std::back_inserter(clip.channels), sets_keys);
    }
}

/// Where only the character's own clips scale a garment's bones, the new ones must still set that scale back.
void reset_scales(Model& driven, const GarmentDriver& garment, const Model& character) {
    for (const Channel& at_rest : scales_at_rest(character, garment)) {
        const auto is_same = [&](const Channel& channel) {
            return channel.property == Property::scale && channel.target == at_rest.target;
        };
        for (Clip& clip : driven.clips)
            if (std::ranges::none_of(clip.channels, is_same)) clip.channels.push_back(at_rest);
    }
}

void key_bone_driver(Model& driven, const BoneDriver& driver, std::span<const uint32_t> clips, double fps,
                     Threads& threads, const Progress& progress) {
    if (driver.helper) return key_helper(driven, *driver.helper, clips, fps, threads, progress);
    key_garment(driven, *driver.garment, clips, fps, threads, progress);
    auto& in_table = *std::ranges::find(driven.drivers.value().garments, driver.garment);
    for (const uint32_t clip : clips) set_simulated(in_table, driven.clips[clip].name, false);
}

} // namespace

Model drive(const Model& character, const DriverTable& table, const Model& animations,
            std::span<const std::string> clips, double fps, Threads& threads, const Progress& progress) {
    require(!animations.clips.empty(), "no_clips", "the animations have no clips");
    Model driven{
        character.nodes, character.parents_first, character.meshes, {}, table_on(character, table, "the character")};
    const std::vector<BoneDriver> drivers = bone_drivers(*driven.drivers, driven, "the character");
    require_same_skeleton(animations, driven, drivers);
    for (const uint32_t index : find_clips(animations, clips, "the animations' model"))
        driven.clips.push_back(imported_clip(animations.clips[index], animations, driven));

    const std::vector<uint8_t> driven_flags = driven_nodes(drivers, driven);
    const double share = 1 / double(drivers.size() + 1);
    double done = 0;
    for (const BoneDriver& driver : drivers) {
        const std::vector<uint32_t> to_key = clips_to_key(driven, driver, driven_flags, character, animations, fps);
        if (driver.garment) keep_solved_amounts(driven, *driver.garment, to_key, character);
        key_bone_driver(driven, driver, to_key, fps, threads, progress.part(done, done + share));
        if (driver.garment) reset_scales(driven, *driver.garment, character);
        done += share;
    }
    key_amounts(driven, fps, FollowedKeyframes::all, threads, progress.part(done, 1));
    key_opposites(driven);
    return driven;
}

} // namespace bw

// Driver tables: reading and writing them, and what they give.
#include "drivers.hpp"

#include <cmath>

#include "model/bone_drivers.hpp"
#include "model/drivers_json.hpp"
#include "model/play.hpp"
#include "skeleton/drive.hpp"
#include "tools/drive_memory.hpp"
#include "work.hpp"

using namespace bw;
using namespace bw::capi;

namespace {

template <class Driver> BoneDriverLists names_in(const Driver& driver, const std::string& name) {
    BoneDriverLists names{name.c_str()};
    for (const DriverBone& bone : driver.inputs) names.inputs.push_back(bone.bone.c_str());
    for (const DriverBone& bone : driver.outputs) names.outputs.push_back(bone.bone.c_str());
    for (const DriverBone& bone : driver.inputs) names.input_nodes.push_back(bone.node);
    for (const DriverBone& bone : driver.outputs) names.output_nodes.push_back(bone.node);
    return names;
}

/// From the world at rest into the bones' own spaces.
void add_springs(BoneDriverLists& names, const GarmentDriver& garment) {
    const bwr_vector& down = garment.settings.gravity;
    for (const bwr_spring_joint& joint : garment.springs) {
        const Vec3d tail = inverse(from_runtime(joint.rest)) * from_runtime(joint.tail);
        names.springs.push_back({{tail.x, tail.y, tail.z},
                                 joint.stiffness,
                                 joint.gravity_power,
                                 {down.x, down.y, down.z},
                                 joint.drag_force,
                                 joint.hit_radius});
    }
    for (const bwr_capsule& capsule : garment.capsules) {
        const Affine<double> into_bone = from_runtime(garment.inverse_rests[size_t(capsule.input)]);
        const Vec3d a = into_bone * from_runtime(capsule.ends[0]), b = into_bone * from_runtime(capsule.ends[1]);
        names.spring_colliders.push_back({size_t(capsule.input), {a.x, a.y, a.z, b.x, b.y, b.z}, capsule.radii[0]});
    }
}

bw_bone_driver bone_driver_struct(const BoneDriverLists& names) {
    return {.struct_size = 0,
            .name = names.name,
            .inputs = names.inputs.data(),
            .input_count = names.inputs.size(),
            .outputs = names.outputs.data(),
            .output_count = names.outputs.size(),
            .simulated = names.simulated.data(),
            .simulated_count = names.simulated.size(),
            .detail_keys = names.detail_keys.data(),
            .detail_key_count = names.detail_keys.size(),
            .input_nodes = names.input_nodes.data(),
            .output_nodes = names.output_nodes.data(),
            .springs = names.springs.empty() ? nullptr : names.springs.data(),
            .spring_colliders = names.spring_colliders.data(),
            .spring_collider_count = names.spring_colliders.size()};
}

void copy_out(const std::vector<float>& amounts, float* out) {
    if (!amounts.empty()) std::ranges::copy(amounts, &needed(out, "amounts"));
}

Work drive_work(const bw_model* corrected, const bw_drivers* drivers, const bw_model* animations,
                const bw_correct_options* given) {
    return [options = read_options(given), &character = needed(corrected, "corrected").model, table = table_of(drivers),
            &clips = needed(animations, "animations").model](const Machine& machine, const Progress& progress) {
        require_room_to_drive(character, table, clips, options, machine.threads.count(), machine.memory_limit);
        return Results{
            drive(character, table, clips, options.clips, options.fps, machine.threads, progress.part(0, 1, "Keying"))};
    };
}

} // namespace

bw_drivers::bw_drivers(DriverTable from) : table(std::move(from)), json(to_json(table)) {
    for (const auto& helper : table.helpers) helpers.push_back(names_in(*helper, helper->outputs.front().bone));
    for (const auto& garment : table.garments) {
        garments.push_back(names_in(*garment, garment->name));
        for (const std::string& clip : garment->simulated) garments.back().simulated.push_back(clip.c_str());
        for (const std::string& key : garment->detail_keys) garments.back().detail_keys.push_back(key.c_str());
        if (!garment->springs.empty()) add_springs(garments.back(), *garment);
    }
}

bw_status bw_model_get_drivers(const bw_model* model, bw_drivers** drivers, bw_error* error) {
    return guarded(error, [&] {
        needed(drivers, "drivers") = nullptr;
        const std::optional<DriverTable>& table = needed(model, "model").model.drivers;
        if (!table) refuse("no_drivers", "the model has no driver table");
        *drivers = new bw_drivers(*table);
    });
}

bw_status bw_model_set_drivers(bw_model* model, const bw_drivers* drivers, bw_error* error) {
    return guarded(error, [&] {
        Model& driven = needed(model, "model").model;
        std::optional<DriverTable> table;
        if (drivers != nullptr) table = table_on(driven, drivers->table, "the model");
        driven.drivers = std::move(table);
    });
}

bw_status bw_drivers_from_json(const char* json, size_t bytes, bw_drivers** drivers, bw_error* error) {
    return guarded(error, [&] {
        needed(drivers, "drivers") = nullptr;
        *drivers = new bw_drivers(drivers_from_json({&needed(json, "json"), bytes}));
    });
}

void bw_drivers_destroy(bw_drivers* drivers) { delete drivers; }

bw_status bw_drivers_get_info(const bw_drivers* drivers, bw_drivers_info* info, bw_error* error) {
    return guarded(error, [&] {
        const DriverTable& table = table_of(drivers);
        write_struct(info, "info",
                     {0, table.joints.size(), table.shape_keys.size(), drivers->json.c_str(), table.garments.size(),
                      table.helpers.size()});
    });
}

bw_status bw_drivers_get_joint(const bw_drivers* drivers, size_t index, bw_driver_joint* joint, bw_error* error) {
    return guarded(error, [&] {
        const auto& [bone, parent, node, r, f] = item(table_of(drivers).joints, index, "joint");
        write_struct(joint, "joint",
                     {0, bone.c_str(), parent.c_str(), node, {r.x, r.y, r.z, r.w}, {f.x, f.y, f.z, f.w}});
    });
}

bw_status bw_drivers_get_key(const bw_drivers* drivers, size_t index, bw_driver_key* key, bw_error* error) {
    return guarded(error, [&] {
        const auto& [shape, joint, axis, a] = item(table_of(drivers).shape_keys, index, "key");
        write_struct(key, "key", {0, shape.c_str(), joint, bw_axis(axis), {a[0], a[1], a[2], a[3]}});
    });
}

bw_status bw_drivers_get_garment(const bw_drivers* drivers, size_t index, bw_bone_driver* garment, bw_error* error) {
    return guarded(error, [&] {
        write_struct(garment, "garment",
                     bone_driver_struct(item(needed(drivers, "drivers").garments, index, "garment")));
    });
}

bw_status bw_drivers_get_helper(const bw_drivers* drivers, size_t index, bw_bone_driver* helper, bw_error* error) {
    return guarded(error, [&] {
        write_struct(helper, "helper", bone_driver_struct(item(needed(drivers, "drivers").helpers, index, "helper")));
    });
}

bw_status bw_drivers_evaluate(const bw_drivers* drivers, const double* rotations, float* amounts, bw_error* error) {
    return guarded(error, [&] {
        const DriverTable& table = table_of(drivers);
        std::vector<Quaternion<double>> given;
        for (const DriverJoint& joint : table.joints) {
            const double* q = &needed(rotations, "rotations") + 4 * given.size();
            given.push_back({q[0], q[1], q[2], q[3]});
            require(std::isnormal(dot(given.back(), given.back())), "bad_rotation",
                    "the rotation of \"{bone}\" is zero or not finite", joint.bone);
        }
        copy_out(table.amounts(given), amounts);
    });
}

bw_status bw_drivers_play(const bw_drivers* drivers, const bw_model* model, int64_t clip, double seconds,
                          float* amounts, bw_error* error) {
    return guarded(error, [&] {
        const DriverTable& table = table_of(drivers);
        const Model& played = needed(model, "model").model;
        copy_out(table.amounts(table.nodes_in(played, "the model"), pose_of(played, clip, seconds)), amounts);
    });
}

bw_status bw_drive(const bw_model* corrected, const bw_drivers* drivers, const bw_model* animations,
                   const bw_correct_options* options, bw_model** model, bw_error* error) {
    return guarded(error, [&] {
        needed(model, "model") = nullptr;
        bw_run_options run;
        bw_default_run_options(&run, sizeof run);
        run.threads = 1;
        run.max_memory = UINT64_MAX;
        perform(drive_work(corrected, drivers, animations, options), &run, model, nullptr);
    });
}

bw_status bw_drive_start(const bw_model* corrected, const bw_drivers* drivers, const bw_model* animations,
                         const bw_correct_options* options, const bw_run_options* run, bw_job** job, bw_error* error) {
    return guarded(error, [&] {
        needed(job, "job") = nullptr;
        require(read_options(run).fail_above_mm == 0, "conflicting_options",
                "[a limit on the worst gap](fail_above_mm) cannot go with adding clips: that measures no gap");
        *job = start(drive_work(corrected, drivers, animations, options), run);
    });
}

// The data is IFF: a group for the header, then a group for each sample, with a few chunks for each channel.
#include "io/caches/maya_cache.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "core/limits.hpp"
#include "io/caches/maya_description.hpp"
#include "io/files/bytes.hpp"
#include "io/files/tokenizer.hpp"
#include "io/library.hpp"

namespace bw::io {
namespace {

namespace fs = std::filesystem;

constexpr double ticks_per_second = 6000;
constexpr uint64_t longest_channel_name = 4096;

struct IffChunk {
    std::string tag;
    uint64_t begin; ///< of its content
    uint64_t size;
    uint64_t next;
};

struct MayaArray {
    uint64_t offset = 0;
    uint64_t vertices = 0;
    bool doubles = false;
};

struct MayaSample {
    int64_t time;
    std::shared_ptr<const fs::path> file;
    std::map<size_t, MayaArray> arrays; ///< by channel
};

class MayaDataFile {
public:
    MayaDataFile(const fs::path& file, const MayaDescription& description)
        : file_(std::make_shared<const fs::path>(file)), data_(file, std::endian::big), description_(description) {
        const std::string magic = data_.bytes(0, 4);
        require(magic == "FOR4" || magic == "FOR8", "it is not a Maya cache");
        word_ = magic == "FOR8" ? 8 : 4;
    }

    /// `time` is for a sample that has none of its own.
    void add_samples(int64_t time, std::vector<MayaSample>& samples) {
        for (uint64_t at = 0; at < data_.size();) {
            const IffChunk group = chunk(at, data_.size(), samples.size());
            at = group.begin + group.size;
            if (group.size < 4 || data_.bytes(group.begin, 4) != "MYCH") continue;
            require(samples.size() < most_frames, "it has more than ", most_frames, " frames");
            samples.push_back(sample(group, time, samples.size()));
        }
    }

private:
    IffChunk chunk(uint64_t at, uint64_t end, size_t frame) {
        const uint64_t begin = at + 2 * word_;
        require(begin <= end, "the file is cut off or damaged at frame ", frame);
        const uint64_t size = word_ == 8 ? data_.number<uint64_t>(at + 8) : data_.number<uint32_t>(at + 4);
        require(size <= end - begin, "the file is cut off or damaged at frame ", frame);
        return {data_.bytes(at, 4), begin, size, begin + (size + word_ - 1) / word_ * word_};
    }

    MayaSample sample(const IffChunk& group, int64_t time, size_t frame) {
        const std::vector<std::string>& names = description_.channels;
        MayaSample found{time, file_, {}};
        size_t channel = names.size();
        for (uint64_t at = group.begin + 4; at < group.begin + group.size;) {
            const IffChunk next = chunk(at, group.begin + group.size, frame);
            at = next.next;
            if (next.tag == "TIME") found.time = data_.number<int32_t>(next.begin);
            if (next.tag == "CHNM") {
                const std::string name = data_.bytes(next.begin, std::min(next.size, longest_channel_name));
                channel = size_t(std::ranges::find(names, name.substr(0, name.find('\0'))) - names.begin());
            }
            const bool doubles = next.tag == "DVCA";
            if (channel < names.size() && (doubles || next.tag == "FVCA"))
                found.arrays[channel] = {next.begin, next.size / (doubles ? sizeof(Vec3d) : sizeof(Vec3f)), doubles};
        }
        return found;
    }

    std::shared_ptr<const fs::path> file_;
    BinaryFile data_;
    const MayaDescription& description_;
    uint64_t word_ = 4; ///< the bytes of a tag and of a size; chunks are padded to it
};

/// The file of that name beside it, with the extension in lower case or else in upper.
fs::path beside(fs::path file, std::string extension) {
    if (extension_of(file) == extension || fs::exists(file.replace_extension(extension))) return file;
    for (char& letter : extension) letter = std::toupper(letter, std::locale::classic());
    const fs::path upper = fs::path(file).replace_extension(extension);
    return fs::exists(upper) ? upper : file;
}

/// Of a file named NAMEFrame12 or NAMEFrame12Tick125.
std::optional<int64_t> time_in_name(std::string_view stem, const std::string& name, int64_t ticks_per_frame) {
    const auto take = [&](const std::string& word, int32_t& number) {
        if (!stem.starts_with(word)) return false;
        const auto [end, error] = std::from_chars(stem.data() + word.size(), stem.data() + stem.size(), number);
        stem.remove_prefix(size_t(end - stem.data()));
        return error == std::errc();
    };
    int32_t frame = 0, tick = 0;
    if (!take(name + "Frame", frame) || (!stem.empty() && !take("Tick", tick)) || !stem.empty()) return {};
    return frame * ticks_per_frame + tick;
}

std::multimap<int64_t, fs::path> data_files(const fs::path& xml, const MayaDescription& description) {
    if (!description.file_per_frame) return {{0, beside(xml, description.extension)}};
    std::multimap<int64_t, fs::path> files;
    for (const fs::path& file : fs::directory_iterator(xml.has_parent_path() ? xml.parent_path() : ".")) {
        const auto time = time_in_name(file.stem().string(), xml.stem().string(), description.ticks_per_frame);
        if (time && extension_of(file) == description.extension) files.emplace(*time, file);
    }
    return files;
}

fs::path description_of(const fs::path& file) {
    fs::path xml = beside(file, ".xml");
    const std::string stem = file.stem().string();
    if (!fs::exists(xml)) xml = beside(file.parent_path() / (stem.substr(0, stem.rfind("Frame")) + ".mc"), ".xml");
    require(fs::exists(xml), "its description, ", xml.filename().string(), ", is not beside it");
    return xml;
}

/// Returns the ticks from one to the next.
int64_t check_samples(std::span<const MayaSample> samples, const MayaDescription& description) {
    const int64_t step = samples.size() > 1 ? samples[1].time - samples[0].time : description.ticks_per_frame;
    const auto maya_frame = [&](size_t i) { return double(samples[i].time) / double(description.ticks_per_frame); };
    for (size_t frame = 0; frame < samples.size(); ++frame) {
        // Times are whole ticks, so even steps may differ by one.
        if (frame > 0 && (step <= 0 || std::abs(samples[frame].time - samples[frame - 1].time - step) > 1))
            throw BadInput(text("there is a gap in its samples, or they are uneven, between Maya's frames ",
                                maya_frame(frame - 1), " and ", maya_frame(frame)));
        for (size_t channel = 0; channel < description.channels.size(); ++channel) {
            const std::string& name = description.channels[channel];
            require(samples[frame].arrays.contains(channel), "frame ", frame, " has no positions for ", name);
            const uint64_t count = samples[frame].arrays.at(channel).vertices,
                           first = samples[0].arrays.at(channel).vertices;
            require(count == first, "frame ", frame, " has ", count, " vertices of ", name, ", but frame 0 has ", first,
                    "; bones cannot carry a vertex count that changes");
        }
    }
    return step;
}

void read_sample(const MayaSample& sample, std::span<Vec3f> out) {
    BinaryFile data(*sample.file, std::endian::big);
    for (const auto& [channel, array] : sample.arrays) {
        if (array.doubles) data.read_vectors<double>(array.offset, out.first(array.vertices));
        else data.read_vectors<float>(array.offset, out.first(array.vertices));
        out = out.subspan(array.vertices);
    }
}

} // namespace

Source open_maya_cache(const fs::path& file, const SourceOptions& options) {
    const fs::path xml = description_of(file);
    const MayaDescription description = in_file(xml.string(), [&] { return parse_maya_description(read_whole(xml)); });
    std::vector<MayaSample> samples;
    for (const auto& data : data_files(xml, description))
        in_file(data.second.string(), [&] { MayaDataFile(data.second, description).add_samples(data.first, samples); });
    require(!samples.empty(), "it has no frames: its data is cut off, or is not beside it");

    const bool to_the_end = options.last_frame.value_or(SIZE_MAX) >= samples.size();
    if (!to_the_end) samples.resize(*options.last_frame + 1);
    const int64_t step = check_samples(samples, description);
    require(!to_the_end || description.end_time - samples.back().time < step, "it is cut off after frame ",
            samples.size() - 1, ", before the end that its description gives; --frames 0:", samples.size() - 1,
            " takes what there is");

    Source source;
    for (const auto& [channel, array] : samples[0].arrays) {
        source.parts.push_back({description.channels[channel], array.vertices});
        source.vertices += array.vertices;
    }
    require(source.vertices >= 1 && source.vertices <= most_vertices, "it has ", source.vertices,
            " vertices; there may be 1 to ", most_vertices);
    const size_t frames = samples.size();
    const double mean_step =
        frames > 1 ? double(samples.back().time - samples[0].time) / double(frames - 1) : double(step);
    const double fps = options.fps ? *options.fps * double(description.ticks_per_frame) : ticks_per_second;
    source.clips.push_back(
        {xml.stem().string(), fps / mean_step, frames,
         [all = std::move(samples)](size_t frame, std::span<Vec3f> out) { read_sample(all[frame], out); }});
    return source;
}

} // namespace bw::io

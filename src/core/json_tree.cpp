#include "core/json_tree.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/error.hpp"

namespace bw {

/// Builds a tree from the parser's events.
class JsonTree::Builder : public nlohmann::json_sax<nlohmann::json> {
public:
    explicit Builder(const char* name) : name_(name) {}

    JsonTree root;

    bool null() override { return add({}); }
    bool boolean(bool truth) override { return add(truth); }
    bool number_integer(number_integer_t number) override { return add(number); }
    bool number_unsigned(number_unsigned_t number) override { return add(number); }
    bool number_float(number_float_t number, const string_t& /*as_written*/) override { return add(number); }
    bool string(string_t& words) override { return add(words); }
    bool binary(binary_t& /*bytes*/) override { return false; } // JSON has none
    bool start_object(size_t /*size*/) override { return open<Object>(); }
    bool start_array(size_t /*size*/) override { return open<List>(); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool key(string_t& name) override {
        std::get<Object>(open_.back()->value_).names.push_back(name);
        return true;
    }

    bool parse_error(size_t /*at*/, const std::string& /*token*/, const nlohmann::json::exception& error) override {
        const std::string cause = error.what();
        refuse("bad_json", "{source} is not JSON: {cause}", name_, cause.substr(cause.find(']') + 2));
    }

private:
    static constexpr size_t most_levels = 100; // destroying a tree takes stack for each

    JsonTree& next() {
        if (open_.empty()) return root;
        auto* object = std::get_if<Object>(&open_.back()->value_);
        return (object != nullptr ? object->values : std::get<List>(open_.back()->value_)).emplace_back();
    }

    bool add(JsonTree value) {
        next() = std::move(value);
        return true;
    }

    template <class Kind> bool open() {
        require(open_.size() < most_levels, "bad_json", "{source} nests more than {limit} levels deep", name_,
                most_levels);
        open_.push_back(&next());
        open_.back()->value_ = Kind();
        return true;
    }

    bool close() {
        open_.pop_back();
        return true;
    }

    const char* name_;
    std::vector<JsonTree*> open_;
};

JsonTree::JsonTree(std::initializer_list<JsonTree> items) {
    const auto is_field = [](const JsonTree& item) {
        return item.list() != nullptr && item.list()->size() == 2 && item.list()->front().words() != nullptr;
    };
    if (std::all_of(items.begin(), items.end(), is_field))
        for (const JsonTree& item : items) (*this)[*item.list()->front().words()] = item.list()->back();
    else value_ = List(items);
}

JsonTree JsonTree::array() { return List(); }

JsonTree JsonTree::object() {
    JsonTree empty;
    empty.value_ = Object();
    return empty;
}

JsonTree JsonTree::parse(std::string_view json, const char* name) {
    Builder builder(name);
    nlohmann::json::sax_parse(json, &builder);
    return std::move(builder.root);
}

void JsonTree::push_back(JsonTree item) {
    if (std::holds_alternative<std::nullptr_t>(value_)) value_ = List();
    std::get<List>(value_).push_back(std::move(item));
}

JsonTree& JsonTree::operator[](std::string_view name) {
    if (std::holds_alternative<std::nullptr_t>(value_)) value_ = Object();
    auto& [names, values] = std::get<Object>(value_);
    if (const auto found = std::ranges::find(names, name); found != names.end())
        return values[size_t(found - names.begin())];
    names.emplace_back(name);
    return values.emplace_back();
}

void JsonTree::update(const JsonTree& object) {
    const auto& [names, values] = std::get<Object>(object.value_);
    for (size_t i = 0; i < names.size(); ++i) (*this)[names[i]] = values[i];
}

const JsonTree& JsonTree::field(std::string_view name) const {
    static const JsonTree none;
    if (const auto* object = std::get_if<Object>(&value_))
        for (size_t i = object->names.size(); i-- > 0;)
            if (object->names[i] == name) return object->values[i];
    return none;
}

std::optional<double> JsonTree::number() const {
    if (const auto* whole = std::get_if<int64_t>(&value_)) return double(*whole);
    if (const auto* natural = std::get_if<uint64_t>(&value_)) return double(*natural);
    if (const auto* real = std::get_if<double>(&value_)) return *real;
    return std::nullopt;
}

std::string JsonTree::dump(size_t indent) const {
    std::string out;
    write(out, indent, 0);
    return out;
}

void JsonTree::write(std::string& out, size_t indent, size_t level) const {
    const auto write_scalar = [&](const auto& scalar) {
        out += nlohmann::json(scalar).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    };
    const auto break_line = [&](size_t to_level) {
        if (indent > 0) out.append("\n").append(indent * to_level, ' ');
    };
    const auto write_items = [&](const List& items, const std::vector<std::string>& names, const char* brackets) {
        out += brackets[0];
        for (size_t i = 0; i < items.size(); ++i) {
            if (i > 0) out += ',';
            break_line(level + 1);
            if (!names.empty()) {
                write_scalar(names[i]);
                out += indent > 0 ? ": " : ":";
            }
            items[i].write(out, indent, level + 1);
        }
        if (!items.empty()) break_line(level);
        out += brackets[1];
    };
    std::visit(
        [&]<class Kind>(const Kind& value) {
            if constexpr (std::is_same_v<Kind, Object>) write_items(value.values, value.names, "{}");
            else if constexpr (std::is_same_v<Kind, List>) write_items(value, {}, "[]");
            else write_scalar(value);
        },
        value_);
}

} // namespace bw

// Values as bytes, for another process with the same build. They are never stored.
//
// A class that is not trivially copyable lists its members once, for both directions:
//
//     void transfer(auto& wire) { wire(first_, second_); }
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace symcore {

class WireWriter {
public:
    void operator()(auto&... values) { (put(values), ...); }
    [[nodiscard]] const std::string& bytes() const { return bytes_; }

private:
    template <class T>
    void put(T& value) {
        if constexpr (std::is_trivially_copyable_v<T>) {
            bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
        } else if constexpr (requires { value.transfer(*this); }) {
            value.transfer(*this);
        } else if constexpr (requires { value.has_value(); }) {
            std::size_t count = value ? 1 : 0;
            put(count);
            if (value) {
                put(*value);
            }
        } else if constexpr (requires { value.second; }) {
            (*this)(value.first, value.second);
        } else {
            std::size_t count = value.size();
            put(count);
            for (auto& item : value) {
                put(item);
            }
        }
    }

    std::string bytes_;
};

class WireReader {
public:
    explicit WireReader(std::string_view bytes) : left_(bytes) {}
    void operator()(auto&... values) { (take(values), ...); }

private:
    template <class T>
    void take(T& value) {
        if constexpr (std::is_trivially_copyable_v<T>) {
            if (left_.size() < sizeof value) {
                throw std::invalid_argument("a message between workers is cut short");
            }
            left_.copy(reinterpret_cast<char*>(&value), sizeof value);
            left_.remove_prefix(sizeof value);
        } else {
            value.transfer(*this);
        }
    }

    template <class T>
    void take(std::vector<T>& items) {
        for (std::size_t left = count(); left > 0; --left) {
            take(items.emplace_back());
        }
    }

    template <class T>
        requires(!std::is_trivially_copyable_v<std::optional<T>>)
    void take(std::optional<T>& item) {
        if (count() > 0) {
            take(item.emplace());
        }
    }

    template <class Key, class T>
    void take(std::map<Key, T>& items) {
        for (std::size_t left = count(); left > 0; --left) {
            Key key{};
            take(key);
            take(items[key]);
        }
    }

    std::size_t count() {
        std::size_t items = 0;
        take(items);
        return items;
    }

    std::string_view left_;
};

template <class T>
[[nodiscard]] std::string to_wire(T value) {
    WireWriter writer;
    writer(value);
    return writer.bytes();
}

template <class T>
[[nodiscard]] T from_wire(std::string_view bytes) {
    T value{};
    WireReader{bytes}(value);
    return value;
}

}  // namespace symcore

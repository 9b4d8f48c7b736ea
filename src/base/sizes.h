// Amounts of memory and of time, as people write and read them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace tightfit {

inline constexpr size_t kMebibyte = size_t{1} << 20U;
// A growing vector is copied, and the heap may keep the old copies. So a memory plan counts it this many times.
inline constexpr size_t kGrowthFactor = 3;

// Reads "6GiB", "6.5 GB" or "900M", in either case. KB, MB, GB and TB are decimal, K, M, G and T are binary, and a
// whole number alone is bytes. Nothing for any other text.
std::optional<size_t> parse_size(std::string_view text);

// In seconds. Reads "90s", "45m", "8.5h", "1h30m", "2d" or "1:30:00"; a number alone is seconds. Nothing for any other
// text.
std::optional<double> parse_duration(std::string_view text);

// "312 MiB", "4.83 GiB"
std::string format_bytes(size_t bytes);
// "45s", "3m07s", "2h05m"
std::string format_duration(double seconds);

}  // namespace tightfit

#pragma once
#include <cstdlib>
#include <cstddef>
namespace braid::detail {
inline std::size_t tune(const char* name, std::size_t fallback) { const char* v = std::getenv(name); return v && *v ? std::strtoull(v, nullptr, 10) : fallback; }
}

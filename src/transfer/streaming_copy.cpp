#include "transfer/streaming_copy.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace braid::detail {
namespace {

void plain_copy(std::byte* to, const std::byte* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

#ifdef __x86_64__
constexpr std::size_t line_bytes = 64;

[[gnu::target("avx512f")]] void stream_lines_avx512(std::byte* to, const std::byte* from, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; i += line_bytes) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to + i), _mm512_loadu_si512(from + i));
  }
}

[[gnu::target("avx")]] void stream_lines_avx(std::byte* to, const std::byte* from, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; i += sizeof(__m256i)) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + i),
                        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + i)));
  }
}

/// Streams the whole cache lines of the destination, and copies the ragged ends plainly.
template <CopyFunction StreamLines>
void stream(std::byte* to, const std::byte* from, std::size_t bytes) {
  const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line_bytes);
  const std::size_t tail_at = head + ((bytes - head) / line_bytes * line_bytes);
  plain_copy(to, from, head);
  StreamLines(to + head, from + head, tail_at - head);
  plain_copy(to + tail_at, from + tail_at, bytes - tail_at);
  _mm_sfence();
}
#endif

}  // namespace

std::vector<CopyFunction> streaming_copies() {
  std::vector<CopyFunction> copies;
#ifdef __x86_64__
  // 16-byte streaming stores are slower than `memcpy`, so SSE has no entry.
  if (__builtin_cpu_supports("avx512f")) copies.push_back(&stream<stream_lines_avx512>);
  if (__builtin_cpu_supports("avx")) copies.push_back(&stream<stream_lines_avx>);
#endif
  copies.push_back(&plain_copy);
  return copies;
}

void streaming_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  static const CopyFunction best = streaming_copies().front();
  best(to, from, bytes);
}

}  // namespace braid::detail

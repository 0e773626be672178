#include "transfer/bulk_copy.hpp"

#include <algorithm>
#include <cstring>

#include "base/shortcuts.hpp"
#include "transfer/policy.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace braid::detail {
namespace {

void plain_copy(std::byte* to, const std::byte* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

#ifdef __x86_64__
constexpr std::size_t line_bytes = 64;
constexpr std::size_t page_bytes = 4096;

using policy::prefetch_bytes, policy::strands;
/// Strands that are whole pages apart would share the cache's sets.
constexpr std::size_t stagger_bytes = 5 * line_bytes;

template <Stores How>
[[gnu::target("avx512f")]] void copy_strands_avx512(std::byte* to, const std::byte* from, std::size_t strand_bytes) {
  for (std::size_t line = 0; line < strand_bytes; line += line_bytes) {
#pragma GCC unroll 8
    for (std::size_t strand = 0; strand < strands; ++strand) {
      const std::size_t at = (strand * strand_bytes) + line;
      _mm_prefetch(from + at + prefetch_bytes, _MM_HINT_T1);
      const __m512i data = _mm512_loadu_si512(from + at);
      auto* place = reinterpret_cast<__m512i*>(to + at);
      How == Stores::streaming ? _mm512_stream_si512(place, data) : _mm512_store_si512(place, data);
    }
  }
}

template <Stores How>
[[gnu::target("avx")]] void copy_strands_avx(std::byte* to, const std::byte* from, std::size_t strand_bytes) {
  for (std::size_t line = 0; line < strand_bytes; line += line_bytes) {
#pragma GCC unroll 8
    for (std::size_t strand = 0; strand < strands; ++strand) {
      const std::size_t at = (strand * strand_bytes) + line;
      _mm_prefetch(from + at + prefetch_bytes, _MM_HINT_T1);
      for (const std::size_t half : {at, at + sizeof(__m256i)}) {
        const __m256i data = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + half));
        auto* place = reinterpret_cast<__m256i*>(to + half);
        How == Stores::streaming ? _mm256_stream_si256(place, data) : _mm256_store_si256(place, data);
      }
    }
  }
}

/// Gives the strands whole cache lines of the destination, and copies the ragged ends plainly.
template <CopyFunction CopyStrands>
void copy_in_strands(std::byte* to, const std::byte* from, std::size_t bytes) {
  const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line_bytes);
  const std::size_t strand_pages = (bytes - head) / strands / page_bytes;
  const std::size_t strand_bytes = strand_pages == 0 ? 0 : (strand_pages * page_bytes) - stagger_bytes;
  const std::size_t tail_at = head + (strands * strand_bytes);
  plain_copy(to, from, head);
  CopyStrands(to + head, from + head, strand_bytes);
  plain_copy(to + tail_at, from + tail_at, bytes - tail_at);
  _mm_sfence();
}
#endif

template <Stores How>
std::vector<CopyFunction> copies_with() {
  std::vector<CopyFunction> copies;
#ifdef __x86_64__
  // 16-byte streaming stores are slower than `memcpy`, so SSE has no entry.
  if (__builtin_cpu_supports("avx512f")) copies.push_back(&copy_in_strands<copy_strands_avx512<How>>);
  if (__builtin_cpu_supports("avx")) copies.push_back(&copy_in_strands<copy_strands_avx<How>>);
#endif
  copies.push_back(&plain_copy);
  return copies;
}

}  // namespace

std::vector<CopyFunction> bulk_copies(Stores stores) {
  return stores == Stores::streaming ? copies_with<Stores::streaming>() : copies_with<Stores::cached>();
}

void bulk_copy(std::byte* to, const std::byte* from, std::size_t bytes, Stores stores) {
  if (!is_on(Shortcut::simd_copies)) return plain_copy(to, from, bytes);
  static const CopyFunction cached = bulk_copies(Stores::cached).front();
  static const CopyFunction streaming = bulk_copies(Stores::streaming).front();
  (stores == Stores::streaming ? streaming : cached)(to, from, bytes);
}

}  // namespace braid::detail

#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>

#include "io/file_mapping.hpp"
#include "shortcuts/rig.hpp"

namespace braid::bench {
namespace workloads {

constexpr std::size_t mebi_words = std::size_t{1} << 18U;

/// Each round takes a GPU's thread a few nanoseconds, and is one to one, so that a stale input shows.
struct Stir {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const unsigned* x, unsigned* y, unsigned rounds) const {
    unsigned value = x[i];
    for (unsigned round = 0; round < rounds; ++round) value = (value * 1664525U) ^ round;
    y[i] = value + 1;
  }
};

template <class Target>
void stir(Target& target, Span<const unsigned> x, Span<unsigned> y, unsigned rounds = 0) {
  target.for_each(y.size(), Stir{}, in(x), out(y), rounds);
}

/// Between two parts, there and back.
template <class Target>
void chain(Target& target, Span<unsigned> a, Span<unsigned> b, std::size_t steps, unsigned rounds = 0) {
  for (std::size_t step = 0; step < steps; ++step) stir(target, step % 2 == 0 ? a : b, step % 2 == 0 ? b : a, rounds);
}

void stir_chunk(Chunk& chunk, Span<const unsigned> x, Span<unsigned> y) { stir(chunk.flow(), x, y); }

void launches_on_own_memory(Rig& rig) {
  chain(rig.flow, {rig.part(0).data(), 1024}, {rig.part(1).data(), 1024}, 5 * rig.percent);
  rig.flow.submit();
}

void copies_within_own_memory(Rig& rig) {
  const auto own = [&](std::size_t index) { return Span{rig.part(index).data(), 1024}; };
  for (std::size_t batch = 0; batch < rig.percent / 2; ++batch) {
    stir(rig.flow, own(0), own(0));
    for (std::size_t index = 0; index < 24; ++index) rig.flow.copy(own(index), own(index + 1));
    rig.flow.submit();
  }
}

void launches_on_a_stream(Rig& rig) {
  const Stream stream{rig.device};
  // Only small buffers are held.
  Buffer<unsigned> other{rig.device, 1024};
  Buffer<unsigned> third{rig.device, 1024};
  stream.copy(rig.part(0), other);
  chain(stream, other, third, 10 * rig.percent);
  stream.copy(other, rig.part(0));
  stream.synchronize();
}

void steady_batches(Rig& rig) {
  for (std::size_t batch = 0; batch < rig.percent / 2; ++batch) {
    chain(rig.flow, rig.part(0), rig.part(1), 50);
    rig.flow.submit();
  }
}

void batches_on_moving_parts(Rig& rig) {
  for (std::size_t batch = 0; batch < rig.percent / 2; ++batch) {
    chain(rig.flow, rig.part(batch), rig.part(batch + 1), 50);
    rig.flow.submit();
  }
}

void swapped_arrays(Rig& rig) {
  for (std::size_t batch = 0; batch < rig.percent / 2; ++batch) {
    const std::size_t from = batch % 2 * 64;
    for (std::size_t tile = 0; tile < 16; tile += 2) stir(rig.flow, rig.part(from + tile), rig.part(64 - from + tile));
    rig.flow.submit();
  }
}

void strips_of_swapped_arrays(Rig& rig) {
  const auto strip = [&](std::size_t array, std::size_t index) {
    return Rect{rig.part(array, 4096).subspan(index * 8, 4096 - (index * 8)), 8, 16, 256};
  };
  for (std::size_t batch = 0; batch < rig.percent / 2; ++batch) {
    for (std::size_t index = 0; index < 32; ++index)
      rig.flow.for_each(8, Stir{}, in(strip(batch % 2, index)), out(strip(1 - (batch % 2), index)), 0U);
    rig.flow.submit();
  }
}

void pinned_requests(Rig& rig) {
  for (std::size_t request = 0; request < 2 * rig.percent; ++request) {
    rig.flow.copy(rig.pinned.subspan(0, 1024), rig.part(0));
    rig.flow.for_each(1024, early_start(Stir{}), in(rig.part(0)), out(rig.part(1)), 0U);
    rig.flow.copy(rig.part(1), rig.pinned.subspan(1024, 1024));
    rig.flow.submit().wait();
  }
}

void pageable_round_trips(Rig& rig) {
  const std::size_t size = rig.pageable.size();
  for (std::size_t request = 0; request < (size < mebi_words ? rig.percent : rig.percent / 10); ++request) {
    rig.flow.copy(rig.pageable, rig.part(0, size));
    stir(rig.flow, rig.part(0, size), rig.part(1, size));
    rig.flow.copy(rig.part(1, size), rig.pageable);
    rig.flow.wait();
  }
}

void submitted_round_trips(Rig& rig) {
  for (std::size_t request = 0; request < rig.percent; ++request) {
    rig.flow.copy(rig.pageable, rig.part(0));
    stir(rig.flow, rig.part(0), rig.part(1));
    rig.flow.copy(rig.part(1), rig.pageable);
    rig.flow.submit().wait();
  }
}

void kernels_and_reads(Rig& rig) {
  for (std::size_t request = 0; request < rig.percent; ++request) {
    stir(rig.flow, rig.part(0), rig.part(0));
    rig.pinned[0] += rig.flow.read(rig.part(0));
  }
}

void long_upload(Rig& rig) { rig.flow.copy(rig.pageable, rig.x); }
void long_download(Rig& rig) { rig.flow.copy(rig.x, rig.pageable); }

void memory_to_memory(Rig& rig) {
  const Span<unsigned> all{rig.pageable};
  const std::size_t half = all.size() / 2;
  Pipeline{rig.device, {.mode = rig.options.mode}}.run(in(all.subspan(0, half)), out(all.subspan(half, half)),
                                                       stir_chunk);
}

void memory_to_file(Rig& rig) {
  const File<unsigned> file{rig.folder + "/result"};
  Pipeline{rig.device, {.mode = rig.options.mode}}.run(in(rig.pageable), out(file), stir_chunk);
}

bool maps_files(const std::string& folder) {
  constexpr std::size_t bytes = std::size_t{256} << 20U;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen((folder + "/probe").c_str(), "w+"),
                                                             std::fclose};
  return file && ::posix_fallocate(::fileno(file.get()), 0, bytes) == 0 &&
         detail::FileMapping::if_quicker(::fileno(file.get()), bytes) != nullptr;
}

void uploads_ahead_of_kernels(Rig& rig) {
  for (std::size_t batch = 0; batch < rig.percent / 2; ++batch) {
    rig.flow.copy(rig.pinned.subspan(0, mebi_words), rig.part(1, mebi_words));
    stir(rig.flow, rig.part(1, mebi_words).subspan(0, 1024), rig.part(0));
    chain(rig.flow, rig.part(0), rig.part(1), 4, 2000);
    rig.flow.submit();
  }
}

void chains_written_depth_first(Rig& rig) {
  for (std::size_t own = 0; own < 32; ++own)
    chain(rig.flow, rig.part(2 * own, 64), rig.part((2 * own) + 1, 64), rig.percent / 10, 10'000);
}

void topologies_that_never_return(Rig& rig) {
  Flow flow{rig.device, rig.options};
  for (unsigned topology = 0; topology < 2 * rig.percent; ++topology) {
    for (int occurrence = 0; occurrence < 3; ++occurrence) {
      for (unsigned bit = 0; bit < 9; ++bit) stir(flow, rig.part(0), rig.part(1 + ((topology >> bit) % 2)));
      flow.submit();
    }
  }
}

void long_copies_beside_short_kernels(Rig& rig) {
  for (std::size_t batch = 0; batch < rig.percent / 5; ++batch) {
    rig.flow.copy(rig.pinned.subspan(0, 2 * mebi_words), rig.part(1 + (batch % 2), 2 * mebi_words));
    stir(rig.flow, rig.part(1 + (batch % 2), 2 * mebi_words).subspan(0, 1024), rig.part(0));
    chain(rig.flow, rig.part(0), rig.part(1), 30);
    rig.flow.submit();
  }
}

void independent_batches(Rig& rig) {
  for (std::size_t batch = 0; batch < rig.percent; ++batch) {
    chain(rig.flow, rig.part(2 * batch, 64), rig.part((2 * batch) + 1, 64), 8, 5000);
    rig.flow.submit();
  }
}

void many_short_branches(Rig& rig) {
  for (std::size_t batch = 0; batch < rig.percent; ++batch) {
    for (std::size_t own = 0; own < 24; ++own) chain(rig.flow, rig.part(2 * own), rig.part((2 * own) + 1), 2);
    rig.flow.submit();
  }
}

void short_chain_beside_a_full_gpu(Rig& rig) {
  const Span<unsigned> wide = rig.part(1, rig.x.size() / 2);
  for (std::size_t batch = 0; batch < rig.percent; ++batch) {
    stir(rig.flow, wide, wide, 100);
    chain(rig.flow, rig.part(0), rig.part(1), 8, 500);
    rig.flow.submit();
  }
}

/// Returns once the urgent requests have been answered; the rig's flow is then still at work.
void urgent_requests_beside_long_chains(Rig& rig) {
  FlowOptions options = rig.options;
  options.priority = -1;
  Flow urgent{rig.device, options};
  for (std::size_t request = 0; request < rig.percent / 5; ++request) {
    for (std::size_t own = 1; own <= 16; ++own)
      chain(rig.flow, rig.part(2 * own, 64), rig.part((2 * own) + 1, 64), 4, 50'000);
    rig.flow.submit();
    chain(urgent, rig.part(0, 64), rig.part(1, 64), 4);
    urgent.wait();
  }
}

/// Like a small product of cuBLAS's, its kernel takes a few microseconds and allows programmatic dependent launch.
auto library_call(Device device) {
  return [device](NativeStream native, const unsigned* x, unsigned* y) {
    const Stream stream = Stream::borrow(device, native);
    stream.for_each(1024, early_start(Stir{}), in(Span{x, 1024}), out(Span{y, 1024}), 500U);
  };
}

void library_calls_between_kernels(Rig& rig) {
  for (std::size_t batch = 0; batch < rig.percent; ++batch) {
    for (int pair = 0; pair < 10; ++pair) {
      rig.flow.on_stream(capturable(library_call(rig.device), 0), in(rig.part(0)), out(rig.part(1)));
      rig.flow.for_each(1024, early_start(Stir{}), in(rig.part(1)), out(rig.part(0)), 0U);
    }
    rig.flow.submit();
  }
}

void library_call_before_changing_kernels(Rig& rig) {
  for (unsigned batch = 0; batch < rig.percent; ++batch) {
    rig.flow.on_stream(capturable(library_call(rig.device), 0), in(rig.part(0)), out(rig.part(1)));
    chain(rig.flow, rig.part(1), rig.part(0), 49, batch % 2);
    rig.flow.submit();
  }
}

void short_loops_of_a_body(Rig& rig) {
  for (std::size_t loop = 0; loop < rig.percent / 10; ++loop) {
    Flow flow{rig.device, rig.options};
    for (int iteration = 0; iteration < 12; ++iteration) {
      flow.on_stream(
          capturable([device = rig.device, a = rig.part(0).data(), b = rig.part(1).data()](NativeStream native) {
            const Stream stream = Stream::borrow(device, native);
            chain(stream, {a, 1024}, {b, 1024}, 4);
          }));
      flow.submit();
    }
    flow.wait();
  }
}

void patches_of_an_executable(Rig& rig) {
  const Stream stream{rig.device};
  const Span<unsigned> x{rig.part(0).data(), 1024};
  Graph graph{rig.device};
  const Node node = graph.for_each(x.size(), Stir{}, in(x), out(x), 0U);
  Executable executable{graph};
  for (unsigned patch = 0; patch < 50 * rig.percent; ++patch) {
    const Patch target = executable.patch(node);
    stir(target, x, x, patch % 4);
  }
  executable.launch(stream);
  stream.synchronize();
}

void small_pipelines(Rig& rig) {
  const Pipeline pipeline{rig.device, {.mode = rig.options.mode}};
  const std::size_t size = mebi_words / 4;
  for (std::size_t run = 0; run < rig.percent; ++run)
    pipeline.run(in(rig.pinned.subspan(0, size)), out(rig.pinned.subspan(size, size)), stir_chunk);
}

void feed_from_memory(Rig& rig) {
  std::size_t chunks = 0;
  const Source<unsigned> source{[&](Span<unsigned> room) -> std::size_t {
    if (chunks++ == 10 * rig.percent) return 0;
    std::memcpy(room.data(), rig.pageable.data(), room.size() * sizeof(unsigned));
    return room.size();
  }};
  const Sink<unsigned> sink{[&](Span<const unsigned> results) { rig.pinned[0] += results[results.size() - 1]; }};
  Pipeline{rig.device, {.chunk_size = rig.pageable.size(), .mode = rig.options.mode}}.run(
      in(source), out(sink), [&](Chunk& chunk, Span<const unsigned> x, Span<unsigned> y) {
        stir(chunk.flow(), x, y);
        if (rig.device.is_gpu()) chunk.flow().on_stream(capturable(library_call(rig.device), 0), in(y), out(y));
        for (int step = 0; step < 3; ++step) stir(chunk.flow(), y, y);
      });
}

}  // namespace workloads

std::vector<ShortcutWorkload> shortcut_workloads() {
  using enum detail::Shortcut;
  using namespace workloads;
  constexpr std::size_t long_words = 256 * mebi_words;
  return {
      {.name = "the host's time for 500 launches on the caller's own memory",
       .shortcuts = {direct_driver_calls, known_pointers},
       .run = launches_on_own_memory,
       .options = {Mode::streams},
       .is_host_time = true},
      {.name = "the host's time for 50 batches of 24 copies within the caller's own memory",
       .shortcuts = {known_allocations},
       .run = copies_within_own_memory,
       .is_host_time = true},
      {"1,000 launches on a Stream", {held_buffers}, launches_on_a_stream},
      {.name = "the host's time for 50 equal batches of 50 steps",
       .shortcuts = {expected_batches, expected_launches},
       .run = steady_batches,
       .is_host_time = true},
      {.name = "the host's time for 50 batches of 50 steps whose addresses change",
       .shortcuts = {prepared_launches},
       .run = batches_on_moving_parts,
       .is_host_time = true},
      {.name = "the host's time for 50 batches that swap their arrays",
       .shortcuts = {graphs_by_address},
       .run = swapped_arrays,
       .is_host_time = true},
      {.name = "the host's time for 50 batches on 64 pitched views",
       .shortcuts = {cycles},
       .run = strips_of_swapped_arrays,
       .is_host_time = true},
      {"200 requests of 4 KiB", {copy_kernels}, pinned_requests, {.copy_streams = 0}},
      {.name = "100 round trips of 128 KiB of pageable memory",
       .shortcuts = {copies_among_kernels, pinned_sources, staging_in_wait},
       .run = pageable_round_trips,
       .pageable_words = mebi_words / 8},
      {.name = "100 submitted round trips of 4 KiB of pageable memory",
       .shortcuts = {prompt_downloads},
       .run = submitted_round_trips,
       .pageable_words = 1024},
      {"100 kernels, each with a read", {pinned_reads}, kernels_and_reads},
      {.name = "10 round trips of 4 MiB of pageable memory",
       .shortcuts = {spinning},
       .run = pageable_round_trips,
       .pageable_words = 4 * mebi_words},
      {"an upload of 256 MiB", {batched_copies}, long_upload, {}, long_words, long_words},
      {"a download of 1 GiB", {whole_slots}, long_download, {}, 4 * long_words, 4 * long_words},
      {"256 MiB through a pipeline", {simd_copies}, memory_to_memory, {}, 1024, 2 * long_words},
      {.name = "256 MiB into a file",
       .shortcuts = {mapped_output},
       .run = memory_to_file,
       .pageable_words = long_words,
       .applies = maps_files},
      {"50 batches of an upload and 5 kernels", {early_events}, uploads_ahead_of_kernels, {Mode::streams}},
      {"32 chains of long kernels on streams",
       {breadth_first, wide_flows},
       chains_written_depth_first,
       {Mode::streams}},
      {.name = "20 urgent requests beside 16 chains of long kernels",
       .shortcuts = {shared_queues},
       .run = urgent_requests_beside_long_chains,
       .options = {Mode::streams},
       .is_host_time = true,
       .needs_gpu = true},
      {"200 topologies, 3 times each", {graph_backoff}, topologies_that_never_return},
      {"20 batches of a 2 MiB upload and 31 kernels", {copies_outside_graphs}, long_copies_beside_short_kernels},
      {"100 independent batches of long kernels", {graph_timing}, independent_batches},
      {"100 batches with 24 branches", {branch_trial}, many_short_branches},
      {.name = "100 batches of a short chain beside a kernel that fills the GPU",
       .shortcuts = {critical_path},
       .run = short_chain_beside_a_full_gpu,
       .words = 32 * mebi_words,
       .needs_gpu = true},
      {.name = "100 batches of 10 library calls between kernels",
       .shortcuts = {spliced_captures},
       .run = library_calls_between_kernels,
       .needs_gpu = true},
      {.name = "100 batches of a library call and 49 kernels whose arguments change",
       .shortcuts = {early_uploads},
       .run = library_call_before_changing_kernels,
       .needs_gpu = true},
      {.name = "10 new flows, each with 12 iterations of a body of 4 kernels",
       .shortcuts = {body_timing},
       .run = short_loops_of_a_body,
       .needs_gpu = true},
      {"5,000 patches of a kernel's node", {known_attributes}, patches_of_an_executable},
      {"100 pipelines of 256 KiB", {small_runs, head_start}, small_pipelines},
      {.name = "a feed of 1,000 chunks of 256 KiB",
       .shortcuts = {feed_issuer},
       .run = feed_from_memory,
       .pageable_words = mebi_words / 4},
  };
}

}  // namespace braid::bench

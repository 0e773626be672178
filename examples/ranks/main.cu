// Splits one file among MPI ranks. Each streams its part through its own device, and the ranks combine their sums
// into the file's checksum: every word times its position, counted from 1, modulo 2^64.
#include <braid/braid.hpp>
#include <braid/reduce.hpp>
#include <cinttypes>
#include <cstdio>
#include <stdexcept>
#include <string>

#include "word_file.hpp"
#include "world.hpp"
#ifdef RANKS_WITH_NCCL
#include "communicator.hpp"
#endif

namespace ranks {
namespace {

using braid::in, braid::inout, braid::out;
using Total = braid::Buffer<std::uint64_t>;

/// A source's default chunks are small, for live feeds. These are 4 MiB.
constexpr std::size_t chunk_words = std::size_t{1} << 20U;

struct Weighted {
  BRAID_HOST_DEVICE std::uint64_t operator()(std::size_t i, const Word* words, std::size_t first) const {
    return (first + i + 1) * words[i];
  }
};

braid::Device device_for(int local_rank) {
  const int gpus = braid::survey_gpus().count;
  return gpus > 0 ? braid::Device::gpu(local_rank % gpus) : braid::Device::best();
}

/// The part's share of the checksum, left on the device.
Total sum_part(braid::Device device, const std::string& path, Part part) {
  Total total{device, 1};
  const std::uint64_t zero = 0;
  device.copy(braid::Span{&zero, 1}, total);
  const braid::Source<Word> source = read_part(path, part);
  braid::Pipeline{device, {.chunk_size = chunk_words}}.run(
      in(source), [&](braid::Chunk& chunk, braid::Span<const Word> words) {
        braid::Flow& flow = chunk.flow();
        Total sum = flow.temporary<std::uint64_t>(1);
        braid::reduce_each(flow, out(sum), braid::Sum{}, 0, words.size(), Weighted{}, in(words),
                           part.first + chunk.offset());
        flow.transform(out(total), braid::Sum{}, in(total), in(sum));
      });
  return total;
}

struct Combined {
  std::uint64_t checksum;
  const char* by;
};

/// Gives every rank the sum of all ranks' totals.
Combined combine(const World& world, braid::Device device, Total& total) {
  braid::Flow flow{device};
#ifdef RANKS_WITH_NCCL
  if (const Communicator communicator = connect(world, device)) {
    flow.named("all-reduce")
        .on_stream(
            [&](cudaStream_t stream, std::uint64_t* sum) {
              check(ncclAllReduce(sum, sum, 1, ncclUint64, ncclSum, communicator.get(), stream));
            },
            inout(total));
    return {flow.read(total), "NCCL"};
  }
#endif
  return {world.sum(flow.read(total)), "MPI"};
}

std::string describe(braid::Device device, Part part) {
  const std::string name = device.profile().name;
  return std::to_string(part.count) + " words from word " + std::to_string(part.first) + ", on " +
         (device.is_gpu() ? "GPU " + std::to_string(device.index()) + " (" + name + ")" : "the host device");
}

/// Whether every rank's checksum is the reference's.
bool run(const World& world, int argc, char** argv) {
  std::size_t words = 0;
  world.together([&] {
    if (argc != 2) throw std::runtime_error{"usage: mpirun -n RANKS ranks FILE (of raw 32-bit words)"};
    words = count_words(argv[1]);
  });
  const std::string path = argv[1];
  const Part part = part_of(words, world.rank(), world.size());
  const std::string first_ranks_words = world.gather(std::to_string(words)).front();

  braid::Device device = braid::Device::host();
  Total total;
  world.together([&] {
    if (std::to_string(words) != first_ranks_words) {
      throw std::runtime_error{path + " has " + std::to_string(words) + " words, but rank 0's file has " +
                               first_ranks_words + "; all ranks must read the same file"};
    }
    device = device_for(world.local_rank());
    total = sum_part(device, path, part);
  });
  const Combined combined = combine(world, device, total);

  std::uint64_t reference = 0;
  world.together([&] {
    if (world.rank() == 0) reference = reference_checksum(path);
  });
  reference = world.sum(reference);
  const bool agree = world.sum(combined.checksum == reference ? 0 : 1) == 0;
  const auto parts = world.gather(describe(device, part));
  if (world.rank() != 0) return agree;

  for (std::size_t rank = 0; rank < parts.size(); ++rank) std::printf("Rank %-3zu %s\n", rank, parts[rank].c_str());
  std::printf("Checksum %" PRIu64 ", combined by %s\n", combined.checksum, combined.by);
  if (agree) std::puts("Results  agree with the reference");
  std::fflush(stdout);
  if (!agree) std::fprintf(stderr, "ranks: the results DIFFER from the reference, %" PRIu64 "\n", reference);
  return agree;
}

}  // namespace
}  // namespace ranks

int main(int argc, char** argv) {
  const ranks::World world;
  try {
    return ranks::run(world, argc, argv) ? 0 : 1;
  } catch (const ranks::SharedFailure& failure) {
    std::fprintf(stderr, "ranks: rank %d %s\n", world.rank(), failure.what());
  } catch (const std::exception& error) {
    // The others may be waiting inside a collective call, where no message reaches them.
    std::fprintf(stderr, "ranks: rank %d failed, and ends the job: %s\n", world.rank(), error.what());
    world.abort(2);
  }
  return 2;
}

#include "world.hpp"

#include <mpi.h>

#include <numeric>

// MPI ends the whole job when one of its calls fails, so no status is checked here.
namespace ranks {

World::World() {
  // braid has threads of its own, but they never call MPI.
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  MPI_Comm machine{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank_);
  MPI_Comm_free(&machine);
}

World::~World() {
  // `mpirun` kills the others once a rank exits with a failure, so all must have had their say by then.
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}

void World::together(const std::function<void()>& work) const {
  std::string failure;
  try {
    work();
  } catch (const std::exception& error) {
    failure = std::string{": "} + error.what();
  }
  const std::vector<std::string> failures = gather(failure);
  if (!failure.empty()) throw SharedFailure{"failed" + failure};
  for (int other = 0; other < size_; ++other) {
    if (!failures[other].empty())
      throw SharedFailure{"stopped, since rank " + std::to_string(other) + " failed" + failures[other]};
  }
}

std::vector<std::string> World::gather(const std::string& text) const {
  const int length = static_cast<int>(text.size());
  std::vector<int> lengths(size_);
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts(size_);
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(starts.back() + lengths.back(), ' ');
  MPI_Allgatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(), MPI_CHAR, MPI_COMM_WORLD);

  std::vector<std::string> texts(size_);
  for (int other = 0; other < size_; ++other) texts[other] = joined.substr(starts[other], lengths[other]);
  return texts;
}

// NOLINTBEGIN(readability-convert-member-functions-to-static): they work only while a world exists.
std::uint64_t World::sum(std::uint64_t value) const {
  std::uint64_t total = 0;
  MPI_Allreduce(&value, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return total;
}

void World::abort(int status) const { MPI_Abort(MPI_COMM_WORLD, status); }
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace ranks

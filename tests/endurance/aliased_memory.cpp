#include "endurance/aliased_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace braid::test {

AliasedMemory::AliasedMemory(std::size_t block_bytes, std::size_t bytes)
    : bytes_((bytes + block_bytes - 1) / block_bytes * block_bytes),
      data_(mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
  if (data_ == MAP_FAILED) throw std::system_error{errno, std::generic_category(), "cannot reserve addresses"};
  const int block = memfd_create("braid-endurance", MFD_CLOEXEC);
  bool mapped = block >= 0 && ftruncate(block, static_cast<off_t>(block_bytes)) == 0;
  for (std::size_t offset = 0; mapped && offset < bytes_; offset += block_bytes) {
    mapped = mmap(static_cast<std::byte*>(data_) + offset, block_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                  block, 0) != MAP_FAILED;
  }
  const int cause = errno;
  if (block >= 0) close(block);
  if (mapped) return;
  munmap(data_, bytes_);
  throw std::system_error{cause, std::generic_category(), "cannot map a block many times"};
}

AliasedMemory::~AliasedMemory() { munmap(data_, bytes_); }

}  // namespace braid::test

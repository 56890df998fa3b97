#include "device/pageable_buffer.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "core/size.hpp"

namespace gpubench {
namespace {

std::byte* map_pages(std::size_t bytes) {
  void* const pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    const std::string cause = std::generic_category().message(errno);
    throw OutOfMemory(fmt::format("allocating {} of host memory: {}", rounded_size(bytes), cause));
  }
  return static_cast<std::byte*>(pages);
}

}  // namespace

PageableBuffer::PageableBuffer(std::size_t bytes) : pages_(map_pages(bytes), Unmap{bytes}) {}

void PageableBuffer::Unmap::operator()(std::byte* pages) const {
  munmap(pages, bytes);
}

}  // namespace gpubench

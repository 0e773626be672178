#include "reference.hpp"

#include <cstdint>

namespace heat {

std::vector<float> rough_start(Size size) {
  std::vector<float> cells(size.cells());
  std::uint32_t random = 1;
  for (float& cell : cells) {
    random = (random * 1664525U) + 1013904223U;
    cell = static_cast<float>(random >> 24U) / 8;
  }
  return cells;
}

std::vector<float> reference(Size size, std::vector<float> cells, int steps) {
  const auto at = [&](int x, int y, int z) {
    const bool inside = x >= 0 && x < size.width && y >= 0 && y < size.height && z >= 0 && z < size.depth;
    return inside ? cells[(((static_cast<std::size_t>(z) * size.height) + y) * size.width) + x] : wall_temperature;
  };
  std::vector<float> next(cells.size());
  for (int step = 0; step < steps; ++step) {
    auto cell = next.begin();
    for (int z = 0; z < size.depth; ++z) {
      for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
          const float around =
              at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) + at(x, y + 1, z) + at(x, y, z - 1) + at(x, y, z + 1);
          *cell++ = (around + (2 * at(x, y, z))) / 8;
        }
      }
    }
    cells.swap(next);
  }
  return cells;
}

}  // namespace heat

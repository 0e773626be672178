#include <stdexcept>
#include <string>

#include "kernels.hpp"
#include "solver.hpp"

namespace heat {
namespace {

/// An axis that is cut, as the members of a range that describe it.
struct Axis {
  decltype(&Range::x) start;
  decltype(&Range::width) length;
};
constexpr Axis y_axis{&Range::y, &Range::height};
constexpr Axis z_axis{&Range::z, &Range::depth};

enum Side : bool { low, high };

/// The outermost layer on one side, or the layer so many cells beyond it.
Range layer(Range cells, Axis axis, Side side, int beyond = 0) {
  cells.*axis.start += side == high ? cells.*axis.length - 1 + beyond : -beyond;
  cells.*axis.length = 1;
  return cells;
}

void connect(std::vector<Subdomain>& parts, std::size_t index, std::size_t neighbour, Axis axis, Side side) {
  Subdomain& part = parts[index];
  const Range ghosts = layer(parts[neighbour].owned, axis, side == high ? low : high, 1);
  part.halos.push_back({layer(part.owned, axis, side), neighbour, ghosts});
  part.faces.push_back(layer(part.interior, axis, side));
  part.interior.*axis.length -= 1;
  if (side == low) part.interior.*axis.start += 1;
}

void copy_box(const cudaPitchedPtr& from, const Range& source, const cudaPitchedPtr& to, const Range& target) {
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = from;
  copy.srcPos = make_cudaPos(source.x * sizeof(float), source.y, source.z);
  copy.dstPtr = to;
  copy.dstPos = make_cudaPos(target.x * sizeof(float), target.y, target.z);
  copy.extent = make_cudaExtent(source.width * sizeof(float), source.height, source.depth);
  copy.kind = cudaMemcpyDefault;
  check(cudaMemcpy3D(&copy));
}

cudaPitchedPtr whole_block(const std::vector<float>& cells, Size size) {
  if (cells.size() != size.cells()) throw std::invalid_argument{"the vector is not of the domain's size"};
  const std::size_t row_bytes = size.width * sizeof(float);
  return make_cudaPitchedPtr(const_cast<float*>(cells.data()), row_bytes, row_bytes, size.height);
}

}  // namespace

void check(cudaError_t status, std::source_location where) {
  if (status == cudaSuccess) return;
  throw std::runtime_error{std::string{where.file_name()} + ":" + std::to_string(where.line()) + ": " +
                           cudaGetErrorString(status)};
}

Domain::Domain(Size size, int parts_in_y, int parts_in_z) : size_(size) {
  if (parts_in_y < 1 || parts_in_z < 1 || size.width < 3 || size.height / parts_in_y < 3 || size.depth / parts_in_z < 3)
    throw std::invalid_argument{"each subdomain needs at least three cells along each axis"};

  for (int k = 0; k < parts_in_z; ++k) {
    for (int j = 0; j < parts_in_y; ++j) {
      const int y = size.height * j / parts_in_y;
      const int z = size.depth * k / parts_in_z;
      const int height = (size.height * (j + 1) / parts_in_y) - y;
      const int depth = (size.depth * (k + 1) / parts_in_z) - z;
      Subdomain& part = parts_.emplace_back();
      part.place = {0, y, z, size.width, height, depth};
      part.owned = part.interior = {1, 1, 1, size.width, height, depth};
      for (cudaPitchedPtr& array : part.arrays) {
        check(cudaMalloc3D(&array, make_cudaExtent((size.width + 2) * sizeof(float), height + 2, depth + 2)));
        memory_.emplace_back(array.ptr, cudaFree);
      }
    }
  }

  const auto row = static_cast<std::size_t>(parts_in_y);
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (i >= row) connect(parts_, i, i - row, z_axis, low);
    if (i + row < parts_.size()) connect(parts_, i, i + row, z_axis, high);
    if (i % row != 0) connect(parts_, i, i - 1, y_axis, low);
    if (i % row != row - 1) connect(parts_, i, i + 1, y_axis, high);
  }
}

Plane plane_of(const cudaPitchedPtr& array, const Range& cells) {
  const std::size_t offset = (((cells.z * array.ysize) + cells.y) * array.pitch) + (cells.x * sizeof(float));
  const std::size_t pitch = cells.depth == 1 ? array.pitch : array.pitch * array.ysize;
  return {static_cast<char*>(array.ptr) + offset, pitch, cells.width, cells.height * cells.depth};
}

void copy_plane(const Plane& from, const Plane& to, cudaStream_t stream) {
  check(cudaMemcpy2DAsync(to.data, to.pitch, from.data, from.pitch, from.width * sizeof(float), from.rows,
                          cudaMemcpyDeviceToDevice, stream));
}

void exchange(const Domain& domain, int step, cudaStream_t stream) {
  for (const Subdomain& part : domain.parts()) {
    for (const Halo& halo : part.halos) {
      copy_plane(plane_of(part.fields(step).next, halo.cells),
                 plane_of(domain.parts()[halo.neighbour].fields(step).next, halo.ghosts), stream);
    }
  }
}

void load(const Domain& domain, const std::vector<float>& cells) {
  for (const Subdomain& part : domain.parts()) {
    const Range all = part.owned.grown();
    for (const cudaPitchedPtr& array : part.arrays)
      set<<<grid_for(all), block_for(all)>>>(array, all, wall_temperature);
    check(cudaGetLastError());
    copy_box(whole_block(cells, domain.size()), part.place, part.arrays[0], part.owned);
  }
  exchange(domain, 1, nullptr);
  check(cudaDeviceSynchronize());
}

void store(const Domain& domain, std::vector<float>& cells) {
  for (const Subdomain& part : domain.parts())
    copy_box(part.arrays[0], part.owned, whole_block(cells, domain.size()), part.place);
}

}  // namespace heat

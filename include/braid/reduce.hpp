// Reductions as steps of a flow. On a GPU they are CUB's, whose headers take nvcc several seconds,
// so `braid.hpp` leaves this file out.
#pragma once

#include <braid/error.hpp>
#include <braid/flow.hpp>
#include <cstddef>
#include <type_traits>

#ifdef __CUDACC__
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_reduce.cuh>
#endif

namespace braid {

struct Sum {
  template <class T>
  BRAID_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

struct Min {
  template <class T>
  BRAID_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return b < a ? b : a;
  }
};

struct Max {
  template <class T>
  BRAID_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return a < b ? b : a;
  }
};

namespace detail {

/// These throw `UsageError` unless the result is one element, and the values are one run.
void check_reduction_result(const Region& result, std::size_t element_bytes, const std::source_location& where);
std::size_t reduced_count(const Region& values, std::size_t element_bytes, const std::source_location& where);

/// Names the next step, unless the caller has.
Flow& name_by_default(Flow& flow, const char* name);

/// A functor with its arguments bound, so that it takes only the index.
template <class F, class... Values>
struct Bound {
  F functor;
  template <class... Earlier>
  BRAID_HOST_DEVICE auto operator()(std::size_t index, const Earlier&... earlier) const {
    return functor(index, earlier...);
  }
};

template <class F, class First, class... Rest>
struct Bound<F, First, Rest...> {
  First first;
  Bound<F, Rest...> rest;
  template <class... Earlier>
  BRAID_HOST_DEVICE auto operator()(std::size_t index, const Earlier&... earlier) const {
    return rest(index, earlier..., first);
  }
};

template <class F>
Bound<F> bind(const F& functor) {
  return {functor};
}
template <class F, class First, class... Rest>
Bound<F, First, Rest...> bind(const F& functor, const First& first, const Rest&... rest) {
  return {first, detail::bind(functor, rest...)};
}

struct Load {
  template <class T>
  BRAID_HOST_DEVICE T operator()(std::size_t index, const T* values) const {
    return values[index];
  }
};

/// Everything that a reduction's kernels depend on. It is passed as one argument, so that a flow
/// sees any change to it.
template <class T, class Op, class Term>
struct Reduction {
  Term term;
  Op op;
  T start;
  std::size_t count;

  BRAID_HOST_DEVICE T operator()(std::size_t index) const { return static_cast<T>(term(index)); }
};

/// The host device's version, and the one item of its step.
struct Reduce {
  template <class T, class Op, class Term>
  BRAID_HOST_DEVICE void operator()(std::size_t /*index*/, const Reduction<T, Op, Term>& job, T* result) const {
    // Summing in blocks keeps rounding errors near those of the GPU's tree.
    constexpr std::size_t block = 1024;
    T total = job.start;
    for (std::size_t first = 0; first < job.count; first += block) {
      T part = job(first);
      for (std::size_t i = first + 1; i < job.count && i < first + block; ++i) part = job.op(part, job(i));
      total = job.op(total, part);
    }
    *result = total;
  }
};

#ifdef __CUDACC__
struct CubReduce {
  template <class T, class Op, class Term>
  static std::size_t run(cudaStream_t stream, const Reduction<T, Op, Term>& job, T* result, void* scratch,
                         std::size_t bytes) {
    const cudaError_t status = cub::DeviceReduce::TransformReduce(
        scratch, bytes, thrust::counting_iterator<std::size_t>{0}, result, job.count, job.op, job, job.start, stream);
    if (status != cudaSuccess)
      throw DeviceError{std::string{"cub::DeviceReduce failed: "} + cudaGetErrorString(status)};
    return bytes;
  }

  template <class Job, class T>
  void operator()(cudaStream_t stream, const Job& job, T* result, std::byte* scratch, std::size_t bytes) const {
    run(stream, job, result, scratch, bytes);
  }
};
#endif

/// An argument's declaration without the argument.
template <class A>
Mention mention_of([[maybe_unused]] const A& argument) {
  if constexpr (is_access<A>) {
    return {argument.declared, argument.where};
  } else if constexpr (std::is_same_v<A, Mention>) {
    return argument;
  } else {
    return {};
  }
}

template <class Compiler, class T, class Op, class Term, class... Mentions>
void record_reduction(Flow& flow, const Access<T>& result, const Reduction<T, Op, Term>& job,
                      const Mentions&... mentions) {
  check_reduction_result(result.declared.region, sizeof(T), result.where);
#ifdef __CUDACC__
  if (flow.device().is_gpu()) {
    const std::size_t bytes = CubReduce::run<T>(nullptr, job, nullptr, nullptr, 0);
    Buffer<std::byte> scratch = flow.temporary<std::byte>(bytes, result.where);
    name_by_default(flow, "reduce")
        .on_stream(capturable(CubReduce{}, 0), job, result, out(scratch), bytes, mentions...);
    return;
  }
#endif
  name_by_default(flow, "reduce").for_each({1, result.where}, Reduce{}, job, result, mentions...);
}

}  // namespace detail

/// Records a step that combines `start` and `term(index, args...)` for each index below `count` into
/// the one element of `result`. `op` must be associative and commutative. On one GPU the result is
/// the same from run to run.
template <class T, class Op, class F, class... Args, class Compiler = detail::ThisCompiler>
void reduce_each(Flow& flow, detail::Access<T> result, Op op, const std::type_identity_t<T>& start,
                 detail::CountHere count, const F& term, const Args&... args) {
  static_assert(!std::is_const_v<T>, "braid: give the result as out(x)");
  detail::refuse_undeclared<Args...>();
  detail::shape_for_items(count, "reduce");
  detail::with_passed(
      [&](const auto&... values) {
        const auto bound = detail::bind(term, values...);
        const detail::Reduction<T, Op, std::remove_const_t<decltype(bound)>> job{bound, op, start, count.count};
        detail::record_reduction<Compiler>(flow, result, job, detail::mention_of(args)...);
      },
      args...);
}

/// Combines `start` and the elements of a span: `reduce(flow, out(total), Sum{}, 0, in(values))`.
template <class T, class Op, class U, class Compiler = detail::ThisCompiler>
void reduce(Flow& flow, detail::Access<T> result, Op op, const std::type_identity_t<T>& start,
            detail::Access<U> values) {
  reduce_each(flow, result, op, start,
              {detail::reduced_count(values.declared.region, sizeof(U), values.where), values.where}, detail::Load{},
              values);
}

}  // namespace braid
